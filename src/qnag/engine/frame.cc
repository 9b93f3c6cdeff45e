#include "qnag/engine/frame.h"

#include <algorithm>
#include <array>
#include <bit>

namespace qnag {

Frame::Frame(int qubits) {
  for (int qubit = 0; qubit < qubits; ++qubit) {
    x_images_.push_back({Pauli::on('X', qubit)});
    z_images_.push_back({Pauli::on('Z', qubit)});
  }
}

PhasedPauli Frame::image(const Pauli& pauli) const {
  PhasedPauli product{{}, pauli.y_count() & 3};  // P = i^(Y count) X^x Z^z
  for (Mask x = pauli.x; x != 0; x &= x - 1) product = product * x_images_[std::countr_zero(x)];
  for (Mask z = pauli.z; z != 0; z &= z - 1) product = product * z_images_[std::countr_zero(z)];
  return product;
}

PauliSum Frame::image(const PauliSum& observable) const {
  PauliSum framed;
  for (const PackedTerm& term : observable.terms) {
    const PhasedPauli moved = image(term.pauli);
    framed.terms.push_back({term.weight * moved.sign(), moved.pauli});
  }
  return framed;
}

bool Frame::only_permutes() const {
  return std::ranges::all_of(x_images_, [](const PhasedPauli& image) { return image.pauli.z == 0; }) &&
         std::ranges::all_of(z_images_, [](const PhasedPauli& image) { return image.pauli.x == 0; });
}

std::complex<double> Frame::phase_of_zero() const {
  constexpr std::array<std::complex<double>, 4> kPowersOfI = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  return kPowersOfI[zero_phase_ & 3];
}

void Frame::absorb_x(int qubit) {  // X = i RX(pi)
  absorb_rotation(Pauli::on('X', qubit), 2);
  ++zero_phase_;
}

void Frame::absorb_cx(int control, int target) {
  if ((zero_ & bit(control)) != 0) zero_ ^= bit(target);
  x_images_[control] = x_images_[control] * x_images_[target];
  z_images_[target] = z_images_[control] * z_images_[target];
}

void Frame::absorb_rotation(const Pauli& pauli, int quarter_turns) {
  // If A anticommutes with P, conjugating it by exp(-i t P / 2) gives (cos t + i sin t P) A.
  const int turns = quarter_turns & 3;
  zero_phase_ -= quarter_turns / 2;  // each half turn is -i P
  if (turns == 2) {
    zero_phase_ += pauli.y_count() + (parity(pauli.z & zero_) ? 2 : 0);
    zero_ ^= pauli.x;
  }
  PhasedPauli factor = turns % 2 == 1 ? image(pauli) : PhasedPauli{};
  factor.phase += turns;
  const auto conjugate = [&](std::vector<PhasedPauli>& images, Mask anticommuting) {
    for (; anticommuting != 0; anticommuting &= anticommuting - 1) {
      PhasedPauli& image = images[std::countr_zero(anticommuting)];
      image = factor * image;
    }
  };
  conjugate(x_images_, pauli.z);
  conjugate(z_images_, pauli.x);
}

}  // namespace qnag
