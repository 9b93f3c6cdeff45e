#include "qnag/pauli/frame.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace qnag {

template <class Bits>
BasicFrame<Bits>::BasicFrame(int qubits) {
  x_images_.reserve(qubits);
  z_images_.reserve(qubits);
  for (int qubit = 0; qubit < qubits; ++qubit) {
    x_images_.push_back({Product::on('X', qubit)});
    z_images_.push_back({Product::on('Z', qubit)});
  }
}

template <class Bits>
auto BasicFrame<Bits>::ordered_image(const Product& pauli) const -> Ordered {
  Ordered product{{}, pauli.y_count() & 3};  // P = i^(Y count) X^x Z^z
  for_each_bit(pauli.x, [&](int qubit) { product *= x_images_[qubit]; });
  for_each_bit(pauli.z, [&](int qubit) { product *= z_images_[qubit]; });
  return product;
}

template <class Bits>
BasicPhasedPauli<Bits> BasicFrame<Bits>::image(const Product& pauli) const {
  Ordered product = ordered_image(pauli);
  const int phase = (product.phase - product.pauli.y_count()) & 3;
  return {std::move(product.pauli), phase};
}

template <class Bits>
bool BasicFrame<Bits>::only_permutes() const {
  return std::ranges::all_of(x_images_, [](const Ordered& image) { return image.pauli.z == Bits{}; }) &&
         std::ranges::all_of(z_images_, [](const Ordered& image) { return image.pauli.x == Bits{}; });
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
  x_images_[control] *= x_images_[target];
  z_images_[target] *= z_images_[control];
}

template <class Bits>
void BasicFrame<Bits>::absorb_rotation(const Product& pauli, int quarter_turns) {
  const int turns = quarter_turns & 3;
  zero_phase_ -= quarter_turns / 2;  // each half turn is -i P
  if (turns == 2) {
    zero_phase_ += pauli.y_count() + (common_parity(pauli.z, zero_) ? 2 : 0);
    zero_ ^= pauli.x;
  }
  // If A anticommutes with P, conjugating it by exp(-i t P / 2) gives A (cos t - i sin t P).
  Ordered factor = turns % 2 == 1 ? ordered_image(pauli) : Ordered{};
  factor.phase += 4 - turns;
  for_each_bit(pauli.z, [&](int qubit) { x_images_[qubit] *= factor; });
  for_each_bit(pauli.x, [&](int qubit) { z_images_[qubit] *= factor; });
}

template class BasicFrame<Mask>;
template class BasicFrame<WideMask>;

PauliSum image_of(const PauliSum& observable, const Frame& frame) {
  PauliSum framed;
  framed.terms.reserve(observable.terms.size());
  for (const PackedTerm& term : observable.terms) {
    const PhasedPauli moved = frame.image(term.pauli);
    framed.terms.push_back({term.weight * moved.sign(), moved.pauli});
  }
  return framed;
}

std::optional<int> quarter_turns(double angle) {
  const double turns = angle / (std::numbers::pi / 2);
  if (!(std::abs(turns) < 63.5)) return std::nullopt;
  const auto whole = static_cast<int>(turns + std::copysign(0.5, turns));
  return std::abs(turns - whole) < 4e-15 ? std::optional(whole) : std::nullopt;
}

}  // namespace qnag
