// Noise and dynamic circuits, against every history of Kraus operators and outcomes on the plain simulator.

#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "qnag/base/error.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/methods/draws.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"
#include "support/noisy_case.h"

namespace qnag::test {
namespace {

void expect_exact(Random& random, const NoisyCase& each, const std::vector<std::string>& methods) {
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
    EXPECT_LT(distance(estimator.gradient(point, Vector{1}, kMaxShots, random).values, expected), 1e-4);
  }
}

TEST(Noise, AnyChannelsHaveTheValuesAndGradientsOfTheirHistories) {
  for_each_vector_target([] {
    for (int seed = 0; seed < 30; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed, Purpose::probe);
      expect_exact(random, NoisyCase(random, 2 + seed % 6, {.channels = seed % 5, .misreads = seed % 2 == 0}),
                   {"density-matrix", "light-cone", "auto"});
    }
  });
}

TEST(Noise, ResetsMeasurementsAndConditionsAreExact) {
  for (int seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const bool is_noisy = seed % 2 == 0;
    const NoisyCase each(random, 2 + seed % 3,
                         {.channels = is_noisy ? 2 : 0, .dynamic_events = 4, .misreads = is_noisy});
    const std::optional<Circuit> gates = deferred(each.circuit);
    expect_exact(
        random, each,
        {"density-matrix", "light-cone", !is_noisy && gates && gates->qubits < 16 ? "state-vector" : "auto"});
  }
}

TEST(Noise, CountsFollowTheProbabilitiesOfTheHistories) {
  constexpr int kShots = 200'000;
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    NoisyCase each(random, 2 + seed % 3,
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
                        .outcomes.by_key();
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
