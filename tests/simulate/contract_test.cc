// The contract of the method table. For every method, everything that can be wanted and every kind of noise,
// the answer is that of a dense density matrix, or a refusal. `auto` answers whatever any method answers. The
// manual's tables are written from what is found here.

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/files.h"
#include "qnag/simulate/batch.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/metric.h"
#include "support/devices.h"
#include "support/noisy_case.h"

namespace qnag::test {
namespace {

constexpr int kQubits = 4;
constexpr int kTrials = 8;
constexpr std::size_t kSize = 16;
constexpr std::uint64_t kShots = 20'000;

using Density = std::vector<Amplitudes>;  // by column

// rho -> A rho A*, where `apply` multiplies a vector by A.
Density conjugated(Density rho, const std::function<void(Amplitudes&)>& apply) {
  for (int side = 0; side < 2; ++side) {
    std::ranges::for_each(rho, apply);
    const Density product = rho;
    for (std::size_t i = 0; i < kSize * kSize; ++i)
      rho[i / kSize][i % kSize] = std::conj(product[i % kSize][i / kSize]);
  }
  return rho;
}

void add(Density& sum, const Density& part) {
  for (std::size_t i = 0; i < kSize * kSize; ++i) sum[i / kSize][i % kSize] += part[i / kSize][i % kSize];
}

class Oracle {
 public:
  Oracle(const NoisyCase& each, const Vector& point) : each_(each), point_(point) {
    Density start = rho_;
    start[0][0] = 1;
    follow(0, 0, "00", start);
  }

  /// The trace of rho times the matrix on each qubit.
  [[nodiscard]] double mean(const std::vector<std::pair<int, Amplitudes>>& factors) const {
    Density product = rho_;
    double trace = 0;
    for (std::size_t i = 0; i < kSize; ++i) {
      for (const auto& [qubit, matrix] : factors) apply_matrix(matrix, std::vector{qubit}, {}, product[i]);
      trace += product[i][i].real();
    }
    return trace;
  }

  [[nodiscard]] double as_read(const Observable& observable) const {
    double sum = 0;
    for (const auto& [weight, pauli] : observable.terms) {
      std::vector<std::pair<int, Amplitudes>> factors;
      for (const auto& [qubit, letter] : pauli.factors) {
        const auto [of_zero, of_one] = each_.noise.of(qubit).readout_error;
        const double a = of_one - of_zero;
        const double b = 1 - of_zero - of_one;
        const Amplitude lower = letter == 'X' ? b : Amplitude(0, b);
        factors.emplace_back(qubit, letter == 'Z' ? Amplitudes{a + b, 0, 0, a - b}
                                                  : Amplitudes{a, std::conj(lower), lower, a});
      }
      sum += weight * mean(factors);
    }
    return sum;
  }

  [[nodiscard]] Vector probabilities(const std::vector<int>& qubits) const {
    Vector found;
    for (Mask outcome = 0; outcome < bit(static_cast<int>(qubits.size())); ++outcome) {
      std::vector<std::pair<int, Amplitudes>> factors;
      for (int i = 0; i < std::ssize(qubits); ++i) {
        const auto [of_zero, of_one] = each_.noise.of(qubits[i]).readout_error;
        factors.emplace_back(qubits[i], (outcome & bit(i)) != 0 ? Amplitudes{of_zero, 0, 0, 1 - of_one}
                                                                : Amplitudes{1 - of_zero, 0, 0, of_one});
      }
      found.push_back(mean(factors));
    }
    return found;
  }

  [[nodiscard]] double overlap(const Amplitudes& target) const {
    Amplitude sum = 0;
    for (std::size_t i = 0; i < kSize * kSize; ++i)
      sum += std::conj(target[i % kSize]) * rho_[i / kSize][i % kSize] * target[i / kSize];
    return sum.real();
  }

 private:
  void follow(std::size_t position, std::size_t index, const std::string& bits, Density rho) {
    const Circuit& circuit = each_.circuit;
    const bool is_last = index == circuit.events.size();
    for (; position < (is_last ? circuit.operations.size() : circuit.events[index].position); ++position)
      rho = conjugated(rho, [&](Amplitudes& column) {
        apply_dense(circuit, circuit.operations[position], point_, column);
      });
    if (is_last) return add(rho_, rho);
    const Event& event = circuit.events[index];
    if (event.is_skip()) {
      const bool goes_on = event.kind == Event::Kind::skip_unless && event.condition.holds(bits);
      return follow(goes_on ? position : event.skip_to_position, goes_on ? index + 1 : event.skip_to_event,
                    bits, rho);
    }
    const auto go = [&](const Kraus& operators, char report) {
      Density after(kSize, Amplitudes(kSize));
      const std::vector qubits(event.qubits.begin(), event.qubits.end());
      for (const KrausOperator& kraus : operators)
        add(after, conjugated(rho, [&](Amplitudes& column) { apply_matrix(kraus, qubits, {}, column); }));
      std::string written = bits;
      if (event.bit >= 0) written[event.bit] = report;
      follow(position, index + 1, written, after);
    };
    if (event.is_noise()) return go(each_.operators.at(event.channel.get()), 0);
    if (event.kind == Event::Kind::reset) return go({{1, 0, 0, 0}, {0, 1, 0, 0}}, 0);
    const auto [of_zero, of_one] = each_.noise.of(event.qubits.front()).readout_error;
    go({{std::sqrt(1 - of_zero), 0, 0, 0}, {0, 0, 0, std::sqrt(of_one)}}, '0');
    go({{std::sqrt(of_zero), 0, 0, 0}, {0, 0, 0, std::sqrt(1 - of_one)}}, '1');
  }

  const NoisyCase& each_;
  Vector point_;
  Density rho_ = Density(kSize, Amplitudes(kSize));
};

struct Trial {
  NoisyCase each;
  Vector point;
  Vector other_point;  // at which the circuit's gates are the target of an overlap
  Observable observable;
  SimulatorOptions options;

  [[nodiscard]] Circuit target() const {
    Circuit gates = bind_inputs(each.circuit, other_point);
    gates.events.clear();
    return gates;
  }

  // The values, and their product with the Jacobian by the one input that differs by row and by the others.
  void expect_values(const std::vector<Observable>& readouts, const std::vector<Output>& outputs,
                     const std::function<Vector(const Vector&)>& expected) const {
    Batch batch(each.circuit, readouts, options, {.row_inputs = 1}, outputs);
    EXPECT_TRUE(options.method == "auto" || batch.simulation().method() == options.method);
    const Vector values = expected(point);
    Random random(0, Purpose::probe);
    const Vector cotangents = random_point(random, values.size());
    Batch::Results found = batch.run(1, std::span(point).first(1), std::span(point).last(2), cotangents);
    EXPECT_LT(distance(found.readouts, values), 1e-10);
    EXPECT_LT(distance(batch.run(1, std::span(point).first(1), std::span(point).last(2)).readouts, values),
              1e-10);
    found.parameter_gradient.insert(found.parameter_gradient.begin(), found.input_gradients[0]);
    const Vector direction = {0.6, -0.5, 0.3};
    const auto along = [&](const Vector& step) {
      return dot(cotangents, expected(plus_scaled(point, step[0], direction)));
    };
    EXPECT_NEAR(dot(found.parameter_gradient, direction), numeric_gradient(along, {0})[0], 1e-7);
  }

  void expect_probabilities(const std::vector<int>& qubits) const {
    expect_values({observable}, {{.qubits = qubits}}, [&](const Vector& at) {
      const Oracle oracle(each, at);
      Vector values = oracle.probabilities(qubits);
      values.insert(values.begin(), oracle.as_read(observable));
      return values;
    });
  }

  void expect_overlap(const Output& output) const {
    const Amplitudes state = dense_state(target(), {});
    expect_values({}, {output}, [&](const Vector& at) { return Vector{Oracle(each, at).overlap(state)}; });
  }
};

void check_expectations(const Trial& trial) {
  trial.expect_values({trial.observable}, {}, [&](const Vector& at) {
    return Vector{Oracle(trial.each, at).as_read(trial.observable)};
  });
}

void check_estimates(const Trial& trial) {
  SimulatorOptions options = trial.options;
  options.shots = kShots;
  const Simulation simulation(trial.each.circuit, {&trial.observable, 1}, options);
  EXPECT_TRUE(options.method == "auto" || simulation.method() == options.method);
  EXPECT_EQ(simulation.choice().cost.exactness, Exactness::sampled);
  const auto exact = [&](const Vector& at) { return Oracle(trial.each, at).as_read(trial.observable); };
  Random random(1, Purpose::shots);
  Estimator estimator = simulation.estimator();
  const Estimate value = estimator.readouts(trial.point, kShots, random);
  EXPECT_NEAR(value.values[0], exact(trial.point), 1e-3 + 5 * value.errors[0]);
  const Estimate slopes = estimator.gradient(trial.point, Vector{1}, kShots / 10, random, true);
  const auto by_first = [&](const Vector& first) {
    return exact({first[0], trial.point[1], trial.point[2]});
  };
  EXPECT_NEAR(slopes.values[0], numeric_gradient(by_first, {trial.point[0]})[0], 1e-2 + 5 * slopes.errors[0]);
}

void check_counts(const Trial& trial) {
  Circuit circuit = trial.each.circuit;
  circuit.registers.push_back({"last", kQubits});
  for (int q = 0; q < kQubits; ++q) circuit.add_event(Event::Kind::measure, {q}).bit = 2 + q;
  const Counts found = sample_counts(circuit, trial.point, {kShots, 1, trial.options});
  EXPECT_TRUE(trial.options.method == "auto" || found.method == trial.options.method);
  Vector shares(kSize);
  for (const auto& [key, count] : found.outcomes.by_key())
    shares[std::stoi(key.substr(0, kQubits), nullptr, 2)] += static_cast<double>(count) / kShots;
  EXPECT_LT(distance(shares, Oracle(trial.each, trial.point).probabilities({0, 1, 2, 3})),
            2.5 / std::sqrt(kShots));
}

Vector parts_of_state(const Circuit& circuit, const Vector& point) {
  Vector parts;
  for (const Amplitude amplitude : dense_state(circuit, point))
    parts.insert(parts.end(), {amplitude.real(), amplitude.imag()});
  return parts;
}

// Amplitudes and the metric exist only for a pure state, so a method that answers for another is wrong.
void check_state(const Trial& trial) {
  trial.expect_values({}, {{Output::Kind::amplitudes}},
                      [&](const Vector& at) { return parts_of_state(trial.each.circuit, at); });
  EXPECT_FALSE(why_not_pure(trial.each.circuit));
}

// The metric is minus half the Hessian of the fidelity with the state at the point.
void check_metric(const Trial& trial) {
  const Circuit& circuit = trial.each.circuit;
  const auto task = std::make_shared<const CircuitTask>(
      CircuitTask{circuit, Tangents(), {}, Precision::double_, trial.options.device});
  if (const Choice choice = find_method(task, {trial.options.method}); choice.method == nullptr)
    reject("{}", choice.reasons);
  const Vector metric = Metric(circuit, trial.options).at(trial.point);
  const Amplitudes state = dense_state(circuit, trial.point);
  for (const Vector& direction : {Vector{1, 0, 0}, Vector{0.6, -0.5, 0.3}, Vector{0, 0.7, 0.7}}) {
    constexpr double kStep = 1e-4;
    double fall = 0;
    for (const double step : {kStep, -kStep})
      fall += 1 - Oracle(trial.each, plus_scaled(trial.point, step, direction)).overlap(state);
    double length = 0;
    for (std::size_t i = 0; i < metric.size(); ++i) length += direction[i / 3] * metric[i] * direction[i % 3];
    EXPECT_NEAR(length, fall / (2 * kStep * kStep), 1e-4 * (1 + length));
  }
}

struct Wanted {
  std::string_view name;
  void (*check)(const Trial&);
  bool needs_pure_state = false;
};

constexpr std::array kWanted = {
    Wanted{"Expectations", check_expectations},
    Wanted{"Estimates from shots", check_estimates},
    Wanted{"Counts", check_counts},
    Wanted{"A few qubits' probabilities", [](const Trial& trial) { trial.expect_probabilities({2, 0}); }},
    Wanted{"Amplitudes", check_state, true},
    Wanted{"Overlap with amplitudes",
           [](const Trial& trial) {
             trial.expect_overlap(
                 {.kind = Output::Kind::fidelity,
                  .target = std::make_shared<const Amplitudes>(dense_state(trial.target(), {}))});
           }},
    Wanted{"Overlap with a circuit",
           [](const Trial& trial) {
             trial.expect_overlap({.kind = Output::Kind::fidelity,
                                   .target_circuit = std::make_shared<const Circuit>(trial.target())});
           }},
    Wanted{"The metric", check_metric, true},
};

struct NoiseKind {
  std::string_view name;
  NoisyCase::Shape shape;
  int final_channels = 0;
};

constexpr std::array kNoiseKinds = {
    NoiseKind{"none", {}},
    NoiseKind{"readout errors", {.misreads = true}},
    NoiseKind{"resets and conditions", {.dynamic_events = 3}},
    NoiseKind{"a few channels", {.channels = 1}, 1},
    NoiseKind{"any noise", {.channels = 2, .dynamic_events = 2, .misreads = true}, 24},
};

Trial trial_of(const NoiseKind& kind, int seed) {
  Random random(seed, Purpose::probe);
  NoisyCase::Shape shape = kind.shape;
  shape.conserves = seed % 2 == 0;
  shape.items = seed % 4 < 2 ? 5 : 14;
  shape.misreads = shape.misreads || (shape.dynamic_events > 0 && seed >= kTrials / 2);
  Trial trial{NoisyCase(random, kQubits, shape), random_point(random, 3), random_point(random, 3),
              listed(random_observable(random, kQubits, 4))};
  for (int q = 0; q < kQubits; ++q) trial.observable.terms.push_back({0.5, PauliProduct::on('Z', q)});
  for (int i = 0; i < kind.final_channels; ++i) trial.each.add_channel(random, {i % kQubits});
  if (shape.dynamic_events > 0) {  // so that every case has a condition that matters
    Circuit& circuit = trial.each.circuit;
    circuit.add_event(Event::Kind::measure, {1}).bit = 0;
    const std::size_t skip = circuit.begin_skip(Condition{.value = 1});
    circuit.add("ry", {2}, {circuit.angles.variable(1)});
    circuit.end_skip(skip);
  }
  return trial;
}

// Each row of a table has, for each method, the kinds of noise under which it ever answered.
using Answers = std::map<std::pair<std::string_view, std::string_view>, std::set<std::size_t>>;

void run_trials(const Wanted& wanted, std::size_t kind, Answers& answers) {
  for (int seed = 0; seed < kTrials; ++seed) {
    Trial trial = trial_of(kNoiseKinds[kind], seed);
    const auto answers_with = [&](SimulatorOptions options) {
      SCOPED_TRACE(fmt::format("{} by {} under {}, seed {}", wanted.name, options.method,
                               kNoiseKinds[kind].name, seed));
      options.noise = trial.each.noise;
      trial.options = std::move(options);
      return unless_refused([&] { wanted.check(trial); }) == 1;
    };
    // The door refuses this before any method is asked.
    if (!is_static(trial.each.circuit) && wanted.needs_pure_state) {
      EXPECT_THROW(wanted.check(trial), InputError);
      continue;
    }
    bool has_answer = false;
    for (const Method& method : method_table()) {
      if (!is_tested(method) || !answers_with(simulator_for(method))) continue;
      answers[{wanted.name, method.name}].insert(kind);
      has_answer = true;
    }
    EXPECT_EQ(answers_with({}), has_answer) << wanted.name << " under " << kNoiseKinds[kind].name;
  }
}

std::string table_of(Answers& answers) {
  std::string text = "| |";
  std::string rule = "|---|";
  for (const Method& method : method_table()) {
    text += fmt::format(" `{}` |", method.name);
    rule += "---|";
  }
  text += "\n" + rule + "\n";
  for (const Wanted& wanted : kWanted) {
    text += fmt::format("| {} |", wanted.name);
    for (const Method& method : method_table()) {
      const std::set<std::size_t>& kinds = answers[{wanted.name, method.name}];
      std::string cell = kinds.empty() ? "no" : "yes";
      for (const auto& [kind, mark] : {std::pair(2, " M"), {3, " F"}, {4, " N"}})
        cell += kinds.contains(kind) ? mark : "";
      EXPECT_EQ(kinds.contains(1), kinds.contains(0)) << "readout errors never matter to " << method.name;
      text += fmt::format(" {} |", kinds.contains(4) ? "yes N" : cell);
    }
    text += '\n';
  }
  return text;
}

TEST(Contract, EveryAnswerIsTheOraclesAndTheManualListsThem) {
  Answers answers;
  for (const Wanted& wanted : kWanted) {
    for (std::size_t kind = 0; kind < kNoiseKinds.size(); ++kind) run_trials(wanted, kind, answers);
  }
  if (!std::ranges::all_of(method_table(), is_tested)) return;
  const std::filesystem::path page = std::filesystem::path(QNAG_EXAMPLES) / "../docs/methods.md";
  std::string text = read_text(page);
  const std::size_t first = text.find("| | `");
  const std::size_t length = text.find("\n\n", first) + 1 - first;
  if (std::getenv("QNAG_WRITES_DOCS") != nullptr) {
    write_atomically(page, text.replace(first, length, table_of(answers)));
  } else {
    EXPECT_EQ(text.substr(first, length), table_of(answers)) << "run make reference";
  }
}

}  // namespace
}  // namespace qnag::test
