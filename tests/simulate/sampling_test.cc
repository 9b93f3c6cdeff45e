#include <gtest/gtest.h>

#include <numbers>

#include "qnag/circuit/ansatz.h"
#include "qnag/methods/state_vector/branches.h"
#include "qnag/methods/state_vector/ground_energy.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/final_state.h"
#include "qnag/simulate/simulation.h"
#include "support/cases.h"
#include "support/dense.h"
#include "support/expectation.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

Estimator estimator_for(const Circuit& circuit, const PauliSum& observable, const Noise& noise) {
  return Simulation(circuit, std::vector{listed(observable)}, {noise}).estimator();
}

void expect_shift_rule_matches_adjoint(const Circuit& circuit, const PauliSum& observable,
                                       const Vector& point) {
  Vector adjoint(point.size());
  const double value = Expectation(circuit, observable).value_and_gradient(point, adjoint);
  Estimator estimator = estimator_for(circuit, observable, {});
  Random random(0, Purpose::shots);
  const Estimate found = estimator.readouts(point, kMaxShots, random);
  EXPECT_NEAR(found.values[0], value, 1e-10 + 6 * found.errors[0]);
  const Estimate slopes = estimator.gradient(point, Vector{1}, kMaxShots, random, true);
  for (std::size_t i = 0; i < point.size(); ++i)
    EXPECT_NEAR(slopes.values[i], adjoint[i], 1e-9 + 6 * slopes.errors[i]);
}

TEST(Sampling, TheShiftRuleAtATrillionShotsMatchesTheAdjointOnEveryCase) {
  for (const ReferenceCase& each : reference_cases()) {
    SCOPED_TRACE(each.circuit.source);
    expect_shift_rule_matches_adjoint(each.circuit, each.observable, each.point);
  }
}

TEST(Sampling, ShiftsAndAmplitudesAreRightOverEveryGate) {
  for_each_vector_target([] {
    for (int seed = 0; seed < 24; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed, Purpose::probe);
      const Circuit circuit = random_circuit(random, {.qubits = 1 + seed % 8, .gates = 25});
      const Vector point = random_point(random, 4);
      expect_shift_rule_matches_adjoint(circuit, random_observable(random, circuit.qubits, 6), point);
      const Amplitudes expected = dense_state(circuit, point);
      const Amplitudes found = final_amplitudes(circuit, point);
      for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_LT(std::abs(found[i] - expected[i]), 1e-12);
    }
  });
}

// With 3 shots the groups are chosen at random, and with 200 each has its share.
TEST(Sampling, EstimatesAreUnbiasedAndTheirErrorsHonest) {
  constexpr int kRepeats = 3000;
  Random random(5, Purpose::probe);
  const Circuit circuit =
      random_circuit(random, {.qubits = 3, .gates = 10, .inputs = 2, .names = {"u", "crx", "rzz"}});
  const PauliSum observable = random_observable(random, 3, 10);
  const Vector point = {0.4, -1.3};
  for (const Noise& noise :
       {Noise{}, parse_rates("depolarizing=0.05,depolarizing2=0.1,damping=0.05,readout=0.03")}) {
    Estimator estimator = estimator_for(circuit, observable, noise);
    const auto estimate = [&](std::uint64_t shots) {
      Estimate both = estimator.gradient(point, Vector{1}, shots, random, true);
      const Estimate value = estimator.readouts(point, shots, random);
      both.values.push_back(value.values[0]);
      both.errors.push_back(value.errors[0]);
      return both;
    };
    const Vector exact = estimate(kMaxShots).values;
    for (const std::uint64_t shots : {3, 200}) {
      const int repeats = noise.any() ? kRepeats / 6 : kRepeats;
      Vector bias(3);
      Vector variance(3);
      Vector claimed(3);
      for (int repeat = 0; repeat < repeats; ++repeat) {
        const Estimate found = estimate(shots);
        for (std::size_t i = 0; i < 3; ++i) {
          bias[i] += (found.values[i] - exact[i]) / repeats;
          variance[i] += std::pow(found.values[i] - exact[i], 2) / repeats;
          claimed[i] += found.errors[i] * found.errors[i] / repeats;
        }
      }
      for (std::size_t i = 0; i < 3; ++i) {
        EXPECT_LT(std::abs(bias[i]), 4 * std::sqrt(variance[i] / repeats));
        EXPECT_TRUE(shots == 3 ? std::isnan(claimed[i])
                               : std::abs(claimed[i] / variance[i] - 1) < 4 * std::sqrt(2.0 / repeats));
      }
    }
  }
}

TEST(Sampling, WideGatesBreakUpIntoTheirEquals) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed, Purpose::probe);
    const Circuit circuit = random_circuit(random, {.qubits = 6, .gates = 40});
    const Circuit narrow = rewrite(circuit, append_narrow_gates);
    const PauliSum observable = random_observable(random, 6, 10);
    const Vector point = random_point(random, 4);
    for (const Operation& operation : narrow.operations) ASSERT_LE(operation.width(), 2U);
    EXPECT_NEAR(dense_expectation(dense_state(narrow, point), observable),
                dense_expectation(dense_state(circuit, point), observable), 1e-11);
  }
}

TEST(Sampling, BinomialDrawsHaveTheirDistribution) {
  constexpr int kDraws = 400'000;
  Random random(0, Purpose::probe);
  for (const auto& [n, p] :
       {std::pair{9, 0.3}, {20, 0.5}, {40, 0.3}, {1000, 0.004}, {1000, 0.9}, {5000, 0.37}}) {
    Vector found(n + 1);
    for (int i = 0; i < kDraws; ++i) ++found.at(random.binomial(n, p));
    for (int k = 0; k <= n; ++k) {
      const double expected =
          kDraws * std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) +
                            k * std::log(p) + (n - k) * std::log1p(-p));
      EXPECT_NEAR(found[k], expected, 2 + 4.5 * std::sqrt(expected)) << n << " " << p << " " << k;
    }
  }
  double squares = 0;
  for (int i = 0; i < kDraws; ++i)
    squares += std::pow(static_cast<double>(random.binomial(kMaxShots, 0.2)) - 0.2 * kMaxShots, 2);
  EXPECT_NEAR(squares / kDraws / (0.16 * kMaxShots), 1, 0.01);
}

TEST(Sampling, ATrillionShotsTakeNoLongerThanAFew) {
  const Circuit circuit = read_qasm(QNAG_EXAMPLES "/teleport.qasm").circuit;
  double received = 0;
  for (const auto& [key, count] : sample_counts(circuit, {}, {.shots = kMaxShots}).outcomes.by_key())
    received += key[0] == '1' ? static_cast<double>(count) : 0;
  EXPECT_NEAR(received / kMaxShots, 0.25, 1e-5);
}

TEST(Sampling, AmplitudeEncodingPreparesTheFeatures) {
  const Vector features = {0.5, 0, 0, 0, 0.9, 0.2};
  const Amplitudes state = final_amplitudes(amplitude_encoding(features.size()), features);
  const Vector expected = scaled({0.5, 0, 0, 0, 0.9, 0.2, 1, 0}, 1 / std::hypot(norm(features), 1));
  for (std::size_t i = 0; i < 8; ++i) EXPECT_LT(std::abs(state[i] - expected[i]), 1e-12);
}

TEST(GroundEnergy, MatchesTheCasesAndTheIsingRing) {
  for (const ReferenceCase& each : reference_cases())
    EXPECT_NEAR(ground_energy(listed(each.observable)).value(), each.ground_energy, 1e-8)
        << each.circuit.source;
  PauliSum ring;
  for (int q = 0; q < 14; ++q)
    ring.terms.insert(ring.terms.end(), {{-1, {0, bit(q) | bit((q + 1) % 14)}}, {-1, {bit(q), 0}}});
  EXPECT_NEAR(ground_energy(listed(ring)).value(), -2 / std::sin(std::numbers::pi / 28), 1e-9);
  EXPECT_NEAR(ground_energy(Observable::z(4000)).value(), -1, 1e-12);
  EXPECT_FALSE(ground_energy(listed({{{1, {0, low_bits(40)}}}})).has_value());
}

}  // namespace
}  // namespace qnag::test
