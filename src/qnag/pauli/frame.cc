#include "qnag/pauli/frame.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace qnag {

template <class Bits>
BasicFrame<Bits>::BasicFrame(int qubits) {
  for (int qubit = 0; qubit < qubits; ++qubit) {
    x_images_.push_back({Product::on('X', qubit)});
    z_images_.push_back({Product::on('Z', qubit)});
  }
}

template <class Bits>
BasicPhasedPauli<Bits> BasicFrame<Bits>::image(const Product& pauli) const {
  Phased product{{}, pauli.y_count() & 3};  // P = i^(Y count) X^x Z^z
  for_each_bit(pauli.x, [&](int qubit) { product = product * x_images_[qubit]; });
  for_each_bit(pauli.z, [&](int qubit) { product = product * z_images_[qubit]; });
  return product;
}

template <class Bits>
bool BasicFrame<Bits>::only_permutes() const {
  return std::ranges::all_of(x_images_, [](const Phased& image) { return image.pauli.z == Bits{}; }) &&
         std::ranges::all_of(z_images_, [](const Phased& image) { return image.pauli.x == Bits{}; });
}

template <class Bits>
std::complex<double> BasicFrame<Bits>::phase_of_zero() const {
  return power_of_i(zero_phase_);
}

template <class Bits>
void BasicFrame<Bits>::absorb_x(int qubit) {  // X = i RX(pi)
  absorb_rotation(Product::on('X', qubit), 2);
  ++zero_phase_;
}

template <class Bits>
void BasicFrame<Bits>::absorb_cx(int control, int target) {
  if (common_parity(zero_, Product::on('X', control).x)) zero_ ^= Product::on('X', target).x;
  x_images_[control] = x_images_[control] * x_images_[target];
  z_images_[target] = z_images_[control] * z_images_[target];
}

template <class Bits>
void BasicFrame<Bits>::absorb_rotation(const Product& pauli, int quarter_turns) {
  const int turns = quarter_turns & 3;
  zero_phase_ -= quarter_turns / 2;  // each half turn is -i P
  if (turns == 2) {
    zero_phase_ += pauli.y_count() + (common_parity(pauli.z, zero_) ? 2 : 0);
    zero_ ^= pauli.x;
  }
  // If A anticommutes with P, conjugating it by exp(-i t P / 2) gives (cos t + i sin t P) A.
  Phased factor = turns % 2 == 1 ? image(pauli) : Phased{};
  factor.phase += turns;
  for_each_bit(pauli.z, [&](int qubit) { x_images_[qubit] = factor * x_images_[qubit]; });
  for_each_bit(pauli.x, [&](int qubit) { z_images_[qubit] = factor * z_images_[qubit]; });
}

template class BasicFrame<Mask>;
template class BasicFrame<WideMask>;

PauliSum image_of(const PauliSum& observable, const Frame& frame) {
  PauliSum framed;
  for (const PackedTerm& term : observable.terms) {
    const PhasedPauli moved = frame.image(term.pauli);
    framed.terms.push_back({term.weight * moved.sign(), moved.pauli});
  }
  return framed;
}

std::optional<int> quarter_turns(double angle) {
  const double turns = angle / (std::numbers::pi / 2);
  const double whole = std::nearbyint(turns);
  if (!(std::abs(whole) < 64 && std::abs(turns - whole) < 4e-15)) return std::nullopt;
  return static_cast<int>(whole);
}

}  // namespace qnag
