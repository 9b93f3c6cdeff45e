#pragma once

// The outputs that need each true amplitude, for any way of storing a state. A `State` has
//   for_each(visit), which calls visit(place, true index, factor): the true amplitude is the stored one times
//   that psi(place) and add_to_lambda(place, part), where lambda takes half the cotangent of the stored
//   amplitude.

#include <cmath>
#include <span>

#include "qnag/base/memory.h"
#include "qnag/circuit/output.h"

namespace qnag {

/// The Hermitian matrix times a whole state.
Amplitudes apply_matrix(const SparseMatrix& matrix, std::span<const int> qubits, const Amplitudes& state);

/// In these, `cotangents` is null if there is no lambda.
template <class State>
void read_amplitudes(const State& state, double* values, const double* cotangents) {
  state.for_each([&](std::size_t at, Mask index, Amplitude factor) {
    const Amplitude amplitude = factor * state.psi(at);
    values[2 * index] = amplitude.real();
    values[2 * index + 1] = amplitude.imag();
    if (cotangents != nullptr)
      state.add_to_lambda(
          at, 0.5 * std::conj(factor) * Amplitude(cotangents[2 * index], cotangents[2 * index + 1]));
  });
}

template <class State>
double read_fidelity(const State& state, const Amplitudes& target, const double* cotangents) {
  Amplitude overlap = 0;
  state.for_each([&](std::size_t at, Mask index, Amplitude factor) {
    overlap += std::conj(target[index]) * (factor * state.psi(at));
  });
  if (cotangents == nullptr) return std::norm(overlap);
  const Amplitude weight = *cotangents * overlap;
  state.for_each([&](std::size_t at, Mask index, Amplitude factor) {
    state.add_to_lambda(at, weight * std::conj(factor) * target[index]);
  });
  return std::norm(overlap);
}

template <class State>
double read_matrix(const State& state, const Output& readout, int qubits, const double* cotangents) {
  require_memory(std::ldexp(4 * sizeof(Amplitude), qubits), "the expectation of a matrix");
  Amplitudes whole(bit(qubits));
  state.for_each(
      [&](std::size_t at, Mask index, Amplitude factor) { whole[index] = factor * state.psi(at); });
  const Amplitudes applied = apply_matrix(*readout.matrix, readout.qubits, whole);
  double mean = 0;
  state.for_each([&](std::size_t at, Mask index, Amplitude factor) {
    mean += std::real(std::conj(whole[index]) * applied[index]);
    if (cotangents != nullptr) state.add_to_lambda(at, *cotangents * std::conj(factor) * applied[index]);
  });
  return mean;
}

}  // namespace qnag
