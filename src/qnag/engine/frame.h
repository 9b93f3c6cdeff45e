#pragma once

#include <complex>
#include <vector>

#include "qnag/circuit/packed_pauli.h"

namespace qnag {

/// i^phase * pauli
struct PhasedPauli {
  Pauli pauli;
  int phase = 0;

  PhasedPauli operator*(const PhasedPauli& other) const {
    return {pauli ^ other.pauli, (phase + other.phase + product_phase(pauli, other.pauli)) & 3};
  }

  /// For a Hermitian one.
  [[nodiscard]] double sign() const { return phase == 0 ? 1 : -1; }
};

/// Clifford gates C that are remembered instead of simulated. The true state is C psi, so a later
/// operator P acts on the stored psi as its image C^-1 P C, which is again a Pauli product.
class Frame {
 public:
  explicit Frame(int qubits);

  [[nodiscard]] PhasedPauli image(const Pauli& pauli) const;
  [[nodiscard]] PauliSum image(const PauliSum& observable) const;

  /// Whether it takes each basis state to another, with a sign and a global phase.
  [[nodiscard]] bool only_permutes() const;

  /// The amplitude that C|0...0> has, if C was made of CX, X and half turns alone.
  [[nodiscard]] std::complex<double> phase_of_zero() const;

  void absorb_x(int qubit);
  void absorb_cx(int control, int target);

  /// exp(-i quarter_turns (pi / 2) P / 2)
  void absorb_rotation(const Pauli& pauli, int quarter_turns);

 private:
  std::vector<PhasedPauli> x_images_;
  std::vector<PhasedPauli> z_images_;
  Mask zero_ = 0;  // for such a C, C|0...0> = i^zero_phase_ |zero_>
  int zero_phase_ = 0;
};

}  // namespace qnag
