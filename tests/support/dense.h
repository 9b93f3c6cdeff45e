#pragma once

// A plain simulator to check the methods against. Its matrices are written from the gates' textbook
// definitions, and it shares nothing with the gate table's steps, the compiler or the kernels.

#include <complex>
#include <span>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/transform.h"
#include "qnag/pauli/rotation.h"

namespace qnag::test {

Amplitudes zero_state(int qubits);

/// `matrix` is row by row, and bit i of its index is qubits[i].
void apply_matrix(const Amplitudes& matrix, std::span<const int> qubits, const Controls& controls,
                  Amplitudes& state);

void apply_dense(const Circuit& circuit, const Operation& operation, std::span<const double> inputs,
                 Amplitudes& state);
Amplitudes dense_state(const Circuit& circuit, std::span<const double> inputs);
Amplitudes dense_state(const Circuit& circuit, const std::vector<Rotation>& rotations,
                       std::span<const double> inputs);
double dense_expectation(const Amplitudes& state, const PauliSum& observable);

/// Eighth-order central differences: good to about 1e-12 for functions that vary on the scale of one.
template <class Function>
Vector numeric_gradient(const Function& function, Vector point) {
  constexpr double kStep = 0.005;
  Vector gradient(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double centre = point[i];
    int distance = 0;
    for (const double weight : {4.0 / 5, -1.0 / 5, 4.0 / 105, -1.0 / 280}) {
      ++distance;
      for (const double side : {1.0, -1.0}) {
        point[i] = centre + side * distance * kStep;
        gradient[i] += side * weight * function(point) / kStep;
      }
    }
    point[i] = centre;
  }
  return gradient;
}

/// The largest difference; infinite if either has a NaN.
double distance(std::span<const double> a, std::span<const double> b);

}  // namespace qnag::test
