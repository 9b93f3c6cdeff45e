#pragma once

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

  void absorb_cx(int control, int target);

  /// exp(-i quarter_turns (pi / 2) P / 2)
  void absorb_rotation(const Pauli& pauli, int quarter_turns);

 private:
  std::vector<PhasedPauli> x_images_;
  std::vector<PhasedPauli> z_images_;
};

}  // namespace qnag
