#pragma once

// The state after a circuit, without noise.

#include <complex>
#include <span>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag {

/// All 2^qubits amplitudes, with the global phase.
std::vector<std::complex<double>> final_amplitudes(const Circuit& circuit, std::span<const double> inputs);

struct LikeliestStates {
  struct State {
    double probability = 0;
    Mask bits = 0;  ///< bit i is that of `qubits[i]`
    auto operator<=>(const State&) const = default;
  };
  std::vector<int> qubits;    ///< those that a gate touches
  std::vector<State> states;  ///< the likeliest first
};

/// It has no states if gates touch more than `most_qubits`.
LikeliestStates likeliest_states(const Circuit& circuit, std::span<const double> inputs, std::size_t count,
                                 int most_qubits);

}  // namespace qnag
