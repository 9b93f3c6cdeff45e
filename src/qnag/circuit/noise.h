#pragma once

#include <string_view>

#include "qnag/circuit/observable.h"

namespace qnag {

/// Each as Qiskit Aer defines it.
struct Noise {
  double depolarizing = 0;   ///< after a one-qubit gate: rho -> (1 - p) rho + p I / 2
  double depolarizing2 = 0;  ///< after a two-qubit gate: rho -> (1 - p) rho + p I / 4
  double damping = 0;        ///< then on each of the gate's qubits: 1 decays to 0 with this probability
  double readout = 0;        ///< a measured bit is reported flipped with this probability

  [[nodiscard]] bool on_gates() const { return depolarizing > 0 || depolarizing2 > 0 || damping > 0; }
  [[nodiscard]] bool any() const { return on_gates() || readout > 0; }
};

/// "depolarizing=0.001,readout=0.02", or nothing.
Noise parse_noise(std::string_view text);
std::string print_noise(const Noise& noise);

/// What a term's expectation is multiplied by when each of its qubits may be misread.
double readout_factor(std::size_t qubits, double readout_error);

/// The observable whose exact expectation is what misread shots average to.
Observable as_misread(Observable observable, double readout_error);

/// The circuit with noise events after each gate as it was written. Wider gates are broken up first.
Circuit add_gate_noise(Circuit circuit, const Noise& noise);

}  // namespace qnag
