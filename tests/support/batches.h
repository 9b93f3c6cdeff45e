#pragma once

#include <gtest/gtest.h>

#include "qnag/simulate/batch.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {

/// For a circuit of two inputs: the values of two rows, and a vector-Jacobian product.
inline void expect_dense_batch(Random& random, const Circuit& circuit, const std::vector<PauliSum>& sums,
                               const SimulatorOptions& simulator) {
  std::vector<Observable> readouts(sums.size());
  std::ranges::transform(sums, readouts.begin(), listed);
  const Vector point = random_point(random, 3);  // the first input on two rows, and the second
  const Vector cotangents = random_point(random, 2 * sums.size());
  const auto dense_values = [&](const Vector& at) {
    Vector values;
    for (const double input : {at[0], at[1]}) {
      const Amplitudes state = dense_state(circuit, Vector{input, at[2]});
      for (const PauliSum& sum : sums) values.push_back(dense_expectation(state, sum));
    }
    return values;
  };
  Batch::Results found = Batch(circuit, readouts, simulator, {1, 2})
                             .run(2, std::span(point).first(2), std::span(point).last(1), cotangents);
  EXPECT_LT(distance(found.readouts, dense_values(point)), 1e-11);
  found.input_gradients.push_back(found.parameter_gradient[0]);
  const auto slowed = [&](const Vector& step) {
    return 10 * dot(cotangents, dense_values(plus_scaled(point, 0.1, step)));
  };
  EXPECT_LT(distance(found.input_gradients, numeric_gradient(slowed, Vector(3))), 1e-8);
}

}  // namespace qnag::test
