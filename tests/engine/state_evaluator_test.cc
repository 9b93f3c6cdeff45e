#include "qnag/simulate/state_evaluator.h"

#include <gtest/gtest.h>

#include <numeric>

#include "qnag/circuit/decompose.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

std::complex<double> overlap(const Amplitudes& bra, const Amplitudes& ket) {
  return std::inner_product(bra.begin(), bra.end(), ket.begin(), std::complex<double>(), std::plus(),
                            [](auto left, auto right) { return std::conj(left) * right; });
}

// With the phase the loss is Re <target|psi>, and without it |<target|psi>|^2 / 2.
void expect_dense_gradient(int seed, int qubits, int gates, bool with_phase, bool loads_state) {
  Random random(seed, Purpose::probe);
  const Circuit circuit = separate_angles(random_circuit(random, {.qubits = qubits, .gates = gates})).circuit;
  const Vector point = random_point(random, circuit.inputs.size());
  const Vector parts = random_point(random, bit(qubits + 1));
  Amplitudes target;
  for (std::size_t i = 0; i < parts.size(); i += 2) target.emplace_back(parts[i], parts[i + 1]);
  Amplitudes start;
  if (loads_state)
    start = dense_state(random_circuit(random, {.qubits = qubits, .gates = gates}), random_point(random, 4));
  const auto dense_at = [&](const Vector& at) {
    Amplitudes state = loads_state ? start : zero_state(qubits);
    for (const Operation& operation : circuit.operations) apply_dense(circuit, operation, at, state);
    return state;
  };
  const auto loss = [&](const Vector& at) {
    const std::complex<double> found = overlap(target, dense_at(at));
    return with_phase ? found.real() : std::norm(found) / 2;
  };

  StateEvaluator evaluator(circuit, with_phase, loads_state);
  Amplitudes state(evaluator.size());
  evaluator.evaluate(random_point(random, point.size()), state, start);  // nothing of it may remain
  evaluator.evaluate(point, state, start);
  const std::complex<double> agreement = overlap(dense_at(point), state);
  EXPECT_NEAR(with_phase ? agreement.real() : std::abs(agreement), 1, 1e-12);

  Amplitudes cotangents = target;
  const std::complex<double> factor = with_phase ? 1 : overlap(target, state);
  for (std::complex<double>& cotangent : cotangents) cotangent *= factor;
  Vector gradient(point.size());
  evaluator.differentiate(point, cotangents, gradient, start);

  // Along one random direction, so that wide states take few dense runs.
  const Vector direction = random_point(random, point.size());
  const auto along = [&](const Vector& step) {
    Vector moved = point;
    add_scaled(moved, step[0] / 10, direction);
    return 10 * loss(moved);
  };
  EXPECT_NEAR(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0),
              numeric_gradient(along, {0})[0], 1e-8);
}

TEST(StateEvaluator, AmplitudesAndGradientsAreTheDenseOnes) {
  for_each_vector_target([] {
    for (int seed = 0; seed < 160; ++seed) {
      SCOPED_TRACE(seed);
      expect_dense_gradient(seed, 1 + seed / 2 % 9, seed % 5 == 0 ? 3 : 30, seed % 2 == 0, seed >= 80);
    }
  });
}

TEST(StateEvaluator, SoAreThoseOfAStateOfManyTiles) {
  for (const bool with_phase : {false, true}) {
    for (const bool loads_state : {false, true}) expect_dense_gradient(1, 16, 90, with_phase, loads_state);
  }
}

}  // namespace
}  // namespace qnag::test
