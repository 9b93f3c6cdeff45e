#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "qnag/base/random.h"
#include "qnag/base/vectors.h"
#include "qnag/circuit/observable.h"

namespace qnag::test {

struct CircuitShape {
  int qubits = 4;
  int gates = 30;
  int inputs = 4;
  std::vector<std::string_view> names;  ///< none: the whole table, now and then inverted or controlled
};

/// Angles are constants (0 and pi among them), inputs, sums and nonlinear functions of inputs.
Circuit random_circuit(Random& random, const CircuitShape& shape);
PauliSum random_observable(Random& random, int qubits, int terms);

Observable listed(const PauliSum& sum);

/// Generic values, with 0 and pi among them.
Vector random_point(Random& random, std::size_t size);

/// Runs `body` once for each vector target that this processor has.
void for_each_vector_target(const std::function<void()>& body);

}  // namespace qnag::test
