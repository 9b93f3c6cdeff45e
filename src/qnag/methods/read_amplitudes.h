#pragma once

// The outputs that need each true amplitude, for any way of storing a state. A `State` has three functions.
//   for_each(visit) calls visit(place, true index, factor). The true amplitude is the stored one times the
//   factor. psi(place) is the stored amplitude. add_to_lambda(place, part) adds half of that amplitude's
//   cotangent.

#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/circuit/output.h"

namespace qnag {

/// The matrix or the product of an output, times a whole state.
Amplitudes apply_operator(const Output& output, const Amplitudes& state);

/// The entries of a diagonal product, as one table of factors for each byte of an index.
class DiagonalProduct {
 public:
  explicit DiagonalProduct(const Output& output);

  double operator[](Mask index) const {
    double entry = 1;
    for (const auto& table : tables_) entry *= table[std::exchange(index, index >> 8U) & 255U];
    return entry;
  }

 private:
  std::vector<std::array<double, 256>> tables_;
};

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
double read_diagonal(const State& state, const DiagonalProduct& product, const double* cotangents) {
  double mean = 0;
  state.for_each([&](std::size_t at, Mask index, Amplitude) {
    mean += product[index] * std::norm(state.psi(at));
    if (cotangents != nullptr) state.add_to_lambda(at, *cotangents * product[index] * state.psi(at));
  });
  return mean;
}

template <class State>
double read_mean(const State& state, const Output& output, int qubits, const double* cotangents) {
  require_memory(std::ldexp(4 * sizeof(Amplitude), qubits), "the expectation of a matrix");
  Amplitudes whole(bit(qubits));
  state.for_each(
      [&](std::size_t at, Mask index, Amplitude factor) { whole[index] = factor * state.psi(at); });
  const Amplitudes applied = apply_operator(output, whole);
  double mean = 0;
  state.for_each([&](std::size_t at, Mask index, Amplitude factor) {
    mean += std::real(std::conj(whole[index]) * applied[index]);
    if (cotangents != nullptr) state.add_to_lambda(at, *cotangents * std::conj(factor) * applied[index]);
  });
  return mean;
}

}  // namespace qnag
