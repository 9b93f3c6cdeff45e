// The choice of a method, and circuits that are scattered over many qubits.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "qnag/base/error.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"
#include "support/dense.h"
#include "support/devices.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

constexpr int kWide = 1000;
constexpr std::uint64_t kShots = 100'000;

struct Scattered {
  Circuit narrow;
  PauliSum packed;
  Vector point;
  std::vector<int> places;
  Circuit wide;
  Observable observable;

  // Few gates leave some qubits outside the light cone, or idle.
  explicit Scattered(int seed) {
    Random random(seed, Purpose::probe);
    CircuitShape shape{.qubits = 1 + seed % 6, .gates = 3 + seed % 5 * 4, .inputs = 2};
    if (seed / 6 % 3 > 0) shape.names = {"rx", "ry", "rz", "h", "cx", "rzz", "rxx"};
    narrow = random_circuit(random, shape);
    packed = random_observable(random, narrow.qubits, 1 + seed % 3);
    point = random_point(random, 2);
    for (int q = 0; q < narrow.qubits; ++q) places.push_back(150 * q + static_cast<int>(random.below(150)));
    wide = narrow;
    wide.qubits = kWide;
    for (Operation& operation : wide.operations) operation.renumber(places);
    observable = listed(packed);
    for (PauliTerm& term : observable.terms) {
      for (PauliFactor& factor : term.pauli.factors) factor.qubit = places[factor.qubit];
    }
  }
};

TEST(Methods, EachThatRunsAScatteredCircuitGivesItsDenseValueAndCounts) {
  for (const Method& method : method_table()) {
    int answers = 0;
    for (int seed = 0; seed < 60 && is_tested(method); ++seed) {
      SCOPED_TRACE(fmt::format("{} {}", method.name, seed));
      const Scattered task(seed);
      const auto dense = [&](const Vector& at) {
        return dense_expectation(dense_state(task.narrow, at), task.packed);
      };
      answers += unless_refused([&] {
        const Simulation simulation(task.wide, {&task.observable, 1}, simulator_for(method));
        Vector gradient(2);
        EXPECT_NEAR(evaluate_point(*simulation.evaluator(), task.point, gradient), dense(task.point), 1e-11);
        EXPECT_LT(distance(gradient, numeric_gradient(dense, task.point)), 1e-9);
      });
      answers += unless_refused([&] {
        const Counts samples = sample_counts(task.wide, task.point, {kShots, 1, simulator_for(method)});
        const Amplitudes state = dense_state(task.narrow, task.point);
        Vector unexplained(state.size());
        std::ranges::transform(state, unexplained.begin(),
                               [](auto amplitude) { return std::norm(amplitude); });
        for (const auto& [key, count] : samples.outcomes.by_key()) {
          Mask index = 0;
          for (int q = 0; q < task.narrow.qubits; ++q)
            index |= key.at(kWide - 1 - task.places[q]) == '1' ? bit(q) : 0;
          EXPECT_EQ(std::ranges::count(key, '1'), std::popcount(index));
          unexplained[index] -= static_cast<double>(count) / kShots;
        }
        EXPECT_LT(distance(unexplained, Vector(state.size())), 2.5 / std::sqrt(kShots));
      });
    }
    EXPECT_EQ(answers > 0, is_tested(method)) << method.name;
  }
}

template <int kCycles, int kBytes, Exactness kExactness>
Offer fixed_offer(const CircuitTask& /*task*/, const Chooser& /*chooser*/) {
  return {{.cycles = kCycles, .bytes = kBytes, .exactness = kExactness},
          [](const Cost&) { return Program(); }};
}

TEST(Methods, TheCheapestExactOfferThatFitsWinsAndNoneApproximatesUnasked) {
  constexpr std::array kTable = {Method{"slow", fixed_offer<900, 10, Exactness::exact>},
                                 Method{"large", fixed_offer<90, 100, Exactness::exact>},
                                 Method{"rough", fixed_offer<9, 1, Exactness::approximate>}};
  const auto winner = [&](double bytes, std::optional<double> allowed_error) {
    const CircuitTask task{.circuit = Circuit(1), .allowed_error = allowed_error};
    const Choice choice = find_method(std::make_shared<const CircuitTask>(task), {"auto", bytes, kTable});
    return choice.method != nullptr ? choice.method->name : "none";
  };
  EXPECT_EQ(winner(100, {}), "large");
  EXPECT_EQ(winner(50, {}), "slow");
  EXPECT_EQ(winner(5, {}), "none");
  EXPECT_EQ(winner(50, 0.1), "slow");
  EXPECT_EQ(winner(5, 0.1), "rough");
}

template <int kCycles, int kSetupCycles>
Offer offer_with_setup(const CircuitTask& /*task*/, const Chooser& /*chooser*/) {
  return {{.cycles = kCycles, .setup_cycles = kSetupCycles}, [](const Cost&) { return Program(); }};
}

TEST(Methods, SlowCompilingPaysOnlyForACircuitWithInputs) {
  constexpr std::array kTable = {Method{"quick to compile", offer_with_setup<1000, 0>},
                                 Method{"quick to run", offer_with_setup<10, 5000>}};
  CircuitTask task{.circuit = Circuit(1)};
  const auto winner = [&] {
    return find_method(std::make_shared<const CircuitTask>(task), {"auto", 1, kTable}).method->name;
  };
  EXPECT_EQ(winner(), "quick to compile");
  task.circuit.add_input("theta");
  EXPECT_EQ(winner(), "quick to run");
}

// Otherwise fitting the rates would not fit the choice.
TEST(Methods, EveryAssessedCycleIsWorkAtANamedRate) {
  const Circuit circuit = read_qasm(QNAG_EXAMPLES "/h4.qasm").circuit;
  const std::vector readouts = {parse_observable("Z0 Z1\n0.5 Z2", "")};
  int offers = 0;
  for (const Method& method : method_table()) {
    for (const std::uint64_t shots : {0, 100}) {
      const SimulatorOptions options{.method = std::string(method.name), .shots = shots};
      try {
        const Cost cost = Simulation(circuit, readouts, options).choice().cost;
        std::array<double, 2> sums{};
        for (const auto& [rate, amount] : cost.work)
          sums[rate->paid == Paid::once ? 1 : 0] += rate->cycles * amount;
        EXPECT_NEAR(sums[0] / cost.cycles, 1, 1e-9) << method.name;
        EXPECT_NEAR(sums[1] / cost.setup_cycles, 1, 1e-9) << method.name;
        ++offers;
      } catch (const InputError&) {
        continue;
      }
    }
  }
  EXPECT_GE(offers, 7);
}

// A second readout that names every qubit keeps the whole circuit.
TEST(LightCone, ChangesNoNoisyValue) {
  const SimulatorOptions noisy{parse_rates("depolarizing=0.02,depolarizing2=0.05,damping=0.04,readout=0.03")};
  int narrowed = 0;
  for (int seed = 0; seed < 90; ++seed) {
    const Scattered task(seed);
    const Mask all = low_bits(task.narrow.qubits);
    const Simulation whole(task.narrow,
                           std::vector{listed(task.packed), listed({{{1, {all, 0}}, {1, {0, all}}}})}, noisy);
    const Simulation cone(task.wide, {&task.observable, 1}, noisy);
    narrowed += cone.qubits() < whole.qubits() ? 1 : 0;
    EXPECT_NEAR(evaluate_point(*cone.evaluator(), task.point, {}),
                evaluate_point(*whole.evaluator(), task.point, {}), 1e-12)
        << seed;
  }
  EXPECT_GT(narrowed, 10);
}

// After one QAOA layer on a ring, <Z Z> = sin(4 beta) sin(4 gamma) / 2 for rzz(2 gamma) and rx(2 beta).
TEST(LightCone, PassesThroughGatesThatCommute) {
  for (const std::string coupling : {"rzz(0.6) a, b;", "cx a, b; rz(0.6) b; cx a, b;"}) {
    const Circuit ring =
        parse_qasm("qubit[100000] q; gate couple a, b {" + coupling +
                       "} h q; for i in [0:99999] couple q[i], q[(i + 1) % 100000]; rx(0.4) q;",
                   "ring")
            .circuit;
    const Simulation simulation(ring, std::vector{parse_observable("Z70000 Z70001", "")}, {});
    EXPECT_EQ(simulation.qubits(), 4);
    EXPECT_NEAR(evaluate_point(*simulation.evaluator(), {}, {}), std::sin(0.8) * std::sin(1.2) / 2, 1e-14);
  }
}

TEST(Methods, ARefusalGivesEachReason) {
  const Circuit chain =
      parse_qasm(
          "qubit[60] q; h q; for k in [0:11] { for i in [0:58] { cx q[i], q[i + 1]; ry(1) q[i + 1]; } }",
          "chain")
          .circuit;
  try {
    Simulation(chain, std::vector{Observable::z(59)}, {}).require_exact();
    ADD_FAILURE();
  } catch (const InputError& error) {
    for (const Method& method : method_table())
      EXPECT_EQ(std::string(error.what()).find(method.name) == std::string::npos, method.place == Place::gpu);
  }
  EXPECT_THROW(Simulation(Circuit(2), std::vector{Observable::z(2)}, {}), InputError);
  EXPECT_THROW(
      evaluate_point(*Simulation(Circuit(2), std::vector{Observable::z(0)}, {}).evaluator(), Vector{1}, {}),
      InputError);
}

}  // namespace
}  // namespace qnag::test
