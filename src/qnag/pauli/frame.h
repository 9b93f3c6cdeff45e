#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "qnag/base/wide_mask.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

/// i^phase * pauli
template <class Bits>
struct BasicPhasedPauli {
  BasicPauli<Bits> pauli;
  int phase = 0;

  BasicPhasedPauli operator*(const BasicPhasedPauli& other) const {
    return {pauli ^ other.pauli, (phase + other.phase + product_phase(pauli, other.pauli)) & 3};
  }

  /// For a Hermitian one.
  [[nodiscard]] double sign() const { return phase == 0 ? 1 : -1; }
};

/// Clifford gates C that are remembered instead of simulated. The true state is C psi, so a later
/// operator P acts on the stored psi as its image C^-1 P C, which is again a Pauli product.
template <class Bits>
class BasicFrame {
 public:
  using Product = BasicPauli<Bits>;
  using Phased = BasicPhasedPauli<Bits>;

  explicit BasicFrame(int qubits);

  [[nodiscard]] Phased image(const Product& pauli) const;

  /// Whether it takes each basis state to another, with a sign and a global phase.
  [[nodiscard]] bool only_permutes() const;

  /// The amplitude that C|0...0> has, if C was made of CX, X and half turns alone.
  [[nodiscard]] std::complex<double> phase_of_zero() const;

  void absorb_x(int qubit);
  void absorb_cx(int control, int target);

  /// exp(-i quarter_turns (pi / 2) P / 2)
  void absorb_rotation(const Product& pauli, int quarter_turns);

 private:
  // i^phase X^x Z^z. In this form a product needs no count of Y.
  struct Ordered {
    Product pauli;
    int phase = 0;

    Ordered& operator*=(const Ordered& right) {
      phase = (phase + right.phase + (common_parity(pauli.z, right.pauli.x) ? 2 : 0)) & 3;
      pauli.x ^= right.pauli.x;
      pauli.z ^= right.pauli.z;
      return *this;
    }
  };

  [[nodiscard]] Ordered ordered_image(const Product& pauli) const;

  std::vector<Ordered> x_images_;
  std::vector<Ordered> z_images_;
  Bits zero_{};  // for such a C, C|0...0> = i^zero_phase_ |zero_>
  int zero_phase_ = 0;
};

using PhasedPauli = BasicPhasedPauli<Mask>;
using Frame = BasicFrame<Mask>;
using WidePauli = BasicPauli<WideMask>;
using WideFrame = BasicFrame<WideMask>;

PauliSum image_of(const PauliSum& observable, const Frame& frame);

/// Whether a rotation by this angle is a Clifford gate: then its number of quarter turns.
std::optional<int> quarter_turns(double angle);

}  // namespace qnag
