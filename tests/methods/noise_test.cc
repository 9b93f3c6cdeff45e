// Noise and dynamic circuits, against every history of Kraus operators and outcomes on the plain simulator.

#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "qnag/lowering/dynamic.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/sampler.h"
#include "qnag/simulate/simulation.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

using Kraus = std::vector<KrausOperator>;

// The columns of a random isometry, cut into operators. The first is near the identity.
Kraus random_kraus(Random& random, std::size_t size) {
  constexpr std::size_t kCount = 2;
  std::vector<Amplitudes> columns(size, Amplitudes(kCount * size));
  for (std::size_t c = 0; c < size; ++c) {
    Amplitudes& column = columns[c];
    for (Amplitude& entry : column) entry = {random.normal() / 5, random.normal() / 5};
    column[c] += 1;
    for (std::size_t earlier = 0; earlier <= c; ++earlier) {
      Amplitude overlap = 0;
      for (std::size_t i = 0; i < column.size(); ++i) overlap += std::conj(columns[earlier][i]) * column[i];
      for (std::size_t i = 0; i < column.size(); ++i)
        column[i] = earlier < c ? column[i] - overlap * columns[earlier][i] : column[i] / std::sqrt(overlap);
    }
  }
  Kraus operators(kCount);
  for (std::size_t row = 0; row < kCount * size; ++row) {
    for (const Amplitudes& column : columns) operators[row / size].push_back(column[row]);
  }
  return operators;
}

struct Case {
  Circuit circuit;
  std::map<const Channel*, Kraus> operators;
  Noise noise;  // only readout errors

  struct Shape {
    int channels = 0;
    int dynamic_events = 0;
    bool misreads = false;
  };

  Case(Random& random, int qubits, Shape shape) : circuit(qubits), left_(shape) {
    circuit.registers = {{"c", 2}};
    for (int i = 0; i < 3; ++i) circuit.add_input("");
    for (int qubit = 0; qubit < qubits && shape.misreads; ++qubit)
      noise.qubits[qubit].readout_error = {random.uniform(0, 0.1), random.uniform(0, 0.3)};
    add_items(random, 25, 0);
    for (int qubit = 0; qubit < qubits; ++qubit) circuit.add("rx", {qubit}, {circuit.angles.variable(0)});
  }

  // Calls visit(bits, unnormalized state) at the end of each history.
  using Visit = std::function<void(const std::string&, const Amplitudes&)>;
  void for_each_history(std::span<const double> point, const Visit& visit) const {
    follow(point, 0, 0, "00", zero_state(circuit.qubits), visit);
  }

  [[nodiscard]] double value(std::span<const double> point, const Observable& observable) const {
    ReadoutErrors readout_errors;
    for (const auto& [qubit, own] : noise.qubits) readout_errors.set(qubit, own.readout_error);
    const PauliSum sum = pack(as_misread(observable, readout_errors));
    double total = 0;
    for_each_history(
        point, [&](const std::string&, const Amplitudes& state) { total += dense_expectation(state, sum); });
    return total;
  }

 private:
  void add_items(Random& random, int count, int depth) {
    for (int i = 0; i < count; ++i) {
      const int a = static_cast<int>(random.below(circuit.qubits));
      const int b = (a + 1 + static_cast<int>(random.below(circuit.qubits - 1))) % circuit.qubits;
      const Expr angle = circuit.angles.variable(random.below(3));
      const std::size_t kind = random.below(9);
      if (kind == 0 && left_.channels-- > 0) {
        add_channel(random, random.below(2) == 0 ? FewQubits{a} : FewQubits{a, b});
      } else if (kind <= 2 && left_.dynamic_events-- > 0) {
        const bool resets = random.below(3) == 0;
        circuit.add_event(resets ? Event::Kind::reset : Event::Kind::measure, {a}).bit =
            resets ? -1 : static_cast<int>(random.below(2));
      } else if (kind == 3 && depth < 2 && !is_static(circuit)) {
        add_condition(random, depth);
      } else if (kind <= 6) {
        circuit.add("u", {a},
                    {angle, circuit.angles.constant(random.normal()), circuit.angles.multiply(angle, angle)});
      } else {
        kind == 7 ? circuit.add("cx", {a, b}) : circuit.add("cry", {a, b}, {angle});
      }
    }
  }

  void add_channel(Random& random, const FewQubits& on) {
    const Kraus kraus = random_kraus(random, bit(static_cast<int>(on.size())));
    circuit.add_channel(std::make_shared<const Channel>(from_kraus(kraus)), on);
    operators[circuit.events.back().channel.get()] = kraus;
  }

  void add_condition(Random& random, int depth) {
    const auto test = [&] {
      const int first = static_cast<int>(random.below(2));
      const int width = first == 0 ? 1 + static_cast<int>(random.below(2)) : 1;
      return Condition{first, width, random.below(bit(width)), random.below(2) == 0};
    };
    std::size_t skip = circuit.begin_skip(
        random.below(4) == 0 ? Condition{.join = Condition::Join::any, .parts = {test(), test()}} : test());
    add_items(random, 3, depth + 1);
    if (random.below(2) == 0) {
      circuit.end_skip(std::exchange(skip, circuit.begin_skip({})));
      add_items(random, 2, depth + 1);
    }
    circuit.end_skip(skip);
  }

  void follow(std::span<const double> point, std::size_t position, std::size_t index, const std::string& bits,
              Amplitudes state, const Visit& visit) const {
    const bool is_last = index == circuit.events.size();
    while (position < (is_last ? circuit.operations.size() : circuit.events[index].position))
      apply_dense(circuit, circuit.operations[position++], point, state);
    if (is_last) return visit(bits, state);
    const Event& event = circuit.events[index];
    if (event.is_skip()) {
      const bool goes_on = event.kind == Event::Kind::skip_unless && event.condition.holds(bits);
      return follow(point, goes_on ? position : event.skip_to_position,
                    goes_on ? index + 1 : event.skip_to_event, bits, state, visit);
    }
    const auto go = [&](const KrausOperator& kraus, char report) {
      Amplitudes after = state;
      apply_matrix(kraus, std::vector(event.qubits.begin(), event.qubits.end()), {}, after);
      std::string written = bits;
      if (event.bit >= 0) written[event.bit] = report;
      if (std::ranges::any_of(after, [](Amplitude each) { return each != 0.0; }))
        follow(point, position, index + 1, written, after, visit);
    };
    if (event.kind != Event::Kind::measure) {
      for (const KrausOperator& kraus :
           event.is_noise() ? operators.at(event.channel.get()) : Kraus{{1, 0, 0, 0}, {0, 1, 0, 0}})
        go(kraus, 0);
      return;
    }
    const auto [of_zero, of_one] = noise.of(event.qubits.front()).readout_error;
    go({std::sqrt(1 - of_zero), 0, 0, 0}, '0');
    go({std::sqrt(of_zero), 0, 0, 0}, '1');
    go({0, 0, 0, std::sqrt(of_one)}, '0');
    go({0, 0, 0, std::sqrt(1 - of_one)}, '1');
  }

  Shape left_;
};

void expect_exact(Random& random, const Case& each, const std::vector<std::string>& methods) {
  const Observable observable =
      listed(random_observable(random, each.circuit.qubits, 1 + static_cast<int>(random.below(4))));
  const Vector point = random_point(random, 3);
  const auto value = [&](const Vector& at) { return each.value(at, observable); };
  const Vector expected = numeric_gradient(value, point);
  for (const std::string& method : methods) {
    SCOPED_TRACE(method);
    const Simulation simulation(each.circuit, {&observable, 1}, {.noise = each.noise, .method = method});
    Vector gradient(3);
    EXPECT_NEAR(evaluate_point(*simulation.evaluator(), point, gradient), value(point), 1e-11);
    EXPECT_LT(distance(gradient, expected), 1e-7);
    if (method != "density-matrix") continue;
    Estimator estimator = simulation.estimator();
    EXPECT_LT(distance(estimator.gradient(point, Vector{1}, 0, random).values, expected), 1e-7);
  }
}

TEST(Noise, AnyChannelsHaveTheValuesAndGradientsOfTheirHistories) {
  for_each_vector_target([] {
    for (int seed = 0; seed < 30; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed, Purpose::probe);
      expect_exact(random, Case(random, 2 + seed % 6, {.channels = seed % 5, .misreads = seed % 2 == 0}),
                   {"density-matrix", "light-cone", "auto"});
    }
  });
}

TEST(Noise, ResetsMeasurementsAndConditionsAreExact) {
  for (int seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const bool is_noisy = seed % 2 == 0;
    const Case each(random, 2 + seed % 3,
                    {.channels = is_noisy ? 2 : 0, .dynamic_events = 4, .misreads = is_noisy});
    const std::optional<Circuit> gates = deferred(each.circuit);
    expect_exact(random, each,
                 {"density-matrix", !is_noisy && gates && gates->qubits < 16 ? "state-vector" : "auto"});
  }
}

TEST(Noise, CountsFollowTheProbabilitiesOfTheHistories) {
  constexpr int kShots = 200'000;
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    Case each(random, 2 + seed % 3,
              {.channels = seed % 4, .dynamic_events = seed % 5, .misreads = seed % 2 == 0});
    each.circuit.add_event(Event::Kind::measure, {0}).bit = 0;
    if (seed % 3 == 0) each.circuit.add_event(Event::Kind::measure, {1}).bit = 1;
    const Vector point = random_point(random, 3);
    std::map<std::string, double> expected;
    each.for_each_history(point, [&](const std::string& bits, const Amplitudes& state) {
      for (const Amplitude amplitude : state) expected[{bits.rbegin(), bits.rend()}] += std::norm(amplitude);
    });
    for (const char* method : {"density-matrix", "trajectories"}) {
      auto counts = sample_counts(each.circuit, point,
                                  {.shots = kShots, .simulator = {.noise = each.noise, .method = method}})
                        .counts;
      for (const auto& [key, p] : expected)
        EXPECT_NEAR(static_cast<double>(counts[key]) / kShots, p,
                    1e-5 + 4.5 * std::sqrt(p * std::abs(1 - p) / kShots))
            << method << key;
    }
  }
}

TEST(Noise, AGradientNeedsNoRoomForEveryState) {
  constexpr int kQubits = 9;  // 150 states of 2 MiB do not fit
  Circuit circuit(kQubits);
  const Expr angle = circuit.add_input("t");
  Observable observable;
  for (int i = 0; i < 40 * kQubits; ++i)
    circuit.add(i % 2 == 0 ? "rzx" : "ryy", {i % kQubits, (i + 1) % kQubits}, {angle});
  for (const char letter : {'X', 'Y', 'Z'}) {
    for (int qubit = 0; qubit < kQubits; ++qubit)
      observable.terms.push_back({1, PauliProduct::on(letter, qubit)});
  }
  std::array<double, 2> slopes{};
  for (const bool is_mixed : {false, true}) {
    const Simulation simulation(circuit, {&observable, 1},
                                {.noise = parse_rates(is_mixed ? "damping=1e-14" : ""),
                                 .method = is_mixed ? "density-matrix" : "auto"});
    EXPECT_LT(simulation.cost().bytes, 3e8);
    evaluate_point(*simulation.evaluator(), Vector{0.3}, {&slopes[is_mixed ? 1 : 0], 1});
  }
  EXPECT_NEAR(slopes[0], slopes[1], 1e-8);
}

TEST(Noise, ADelayRelaxesItsQubit) {
  Noise noise{.usual_qubit = {{.t1 = 50e-6, .t2 = 30e-6}}, .dt = 1e-9};
  const Circuit circuit =
      parse_qasm("qubit[2] q; reset q; x q[0]; h q[1]; delay[10us] q; delay[5000dt] q[1];", "c").circuit;
  const Observable observable = parse_observable("Z0 + 10 X1", "o");
  const Circuit again = parse_qasm(write_qasm(circuit), "c").circuit;
  EXPECT_NEAR(evaluate_point(*Simulation(again, {&observable, 1}, {noise}).evaluator(), {}, {}),
              1 - 2 * std::exp(-0.2) + 10 * std::exp(-0.5), 1e-12);
  noise.dt = 0;
  EXPECT_THROW(Simulation(circuit, {&observable, 1}, {noise}), InputError);
}

}  // namespace
}  // namespace qnag::test
