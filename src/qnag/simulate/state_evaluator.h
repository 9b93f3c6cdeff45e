#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "qnag/circuit/circuit.h"
#include "qnag/engine/state_vector.h"

namespace qnag {

/// All amplitudes of a static, noiseless circuit, and their vector-Jacobian product by the adjoint method.
/// It is compiled once. The circuit's angles are constants or inputs (`separate_angles`).
class StateEvaluator {
 public:
  using Amplitude = std::complex<double>;

  /// To get the global phase right too takes one more qubit and slower kernels. Without it, only what does
  /// not depend on that phase may be differentiated. With `loads_state`, every run begins from a given
  /// `start`.
  StateEvaluator(const Circuit& circuit, bool with_phase, bool loads_state = false);

  [[nodiscard]] std::size_t size() const { return bit(qubits_); }
  [[nodiscard]] std::size_t inputs() const { return inputs_; }

  void evaluate(std::span<const double> inputs, std::span<Amplitude> amplitudes,
                std::span<const Amplitude> start = {});

  /// Adds the gradient of Re <cotangents|amplitudes>.
  void differentiate(std::span<const double> inputs, std::span<const Amplitude> cotangents,
                     std::span<double> gradient, std::span<const Amplitude> start = {});

 private:
  /// Runs the circuit. Returns the stored amplitudes, and sets `reference_`.
  std::vector<Amplitude> simulate(std::span<const double> inputs, std::span<const Amplitude> start);

  /// Calls `visit(stored index, true index, sign)` for each amplitude that may be nonzero.
  template <class Visit>
  void for_each_amplitude(const Visit& visit) const;

  int qubits_;
  std::size_t inputs_;
  Mask flag_ = 0;  // the extra qubit, if there is one
  Span start_support_;
  FramedProgram framed_;
  StateVector state_;

  // After stored index i the true one moves by steps_[trailing ones of i]. Its amplitude is negated where
  // that index and signs_ is odd.
  std::vector<Mask> steps_;
  Mask first_index_ = 0;
  Mask signs_ = 0;

  std::size_t reference_at_ = 0;  // where |0>|0...0> is stored
  Amplitude reference_ = 1;
};

}  // namespace qnag
