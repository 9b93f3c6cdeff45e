#pragma once

// Gates as Pauli rotations behind a Clifford frame, at any width.

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "qnag/circuit/decompose.h"
#include "qnag/pauli/frame.h"
#include "qnag/pauli/rotation.h"

namespace qnag {

/// Which gates the frame takes, at no cost to the simulation.
enum class Framing : std::uint8_t {
  /// CX, SWAP and Pauli gates, which only relabel amplitudes. Layers of RY and RZ keep their fast form.
  permutations,
  /// Every Clifford gate. A ladder of basis changes and CX around an RZ becomes one rotation.
  cliffords,
};

/// Moves what the framing allows into the frame, and passes the rest to `emit(pauli, angle, controls)` as it
/// acts on the stored state. In a frame that is wider than a mask, no rotation keeps its controls. With
/// `keeps_phase`, the global phase stays, as rotations about the identity.
template <class AnyFrame, class Emit>
class GateLowering {
 public:
  GateLowering(const ExprGraph& angles, Framing framing, bool keeps_phase, AnyFrame& frame, Emit emit)
      : angles_(angles),
        framing_(framing),
        keeps_phase_(keeps_phase),
        frame_(frame),
        emit_(std::move(emit)) {}

  /// False if a gate with many controls has met a frame that turned them off the Z axis.
  bool add(const Operation& operation) {
    const auto visit = [&](const PauliRotation& rotation, const StepQubits& on) { add_step(rotation, on); };
    if constexpr (kIsPacked) {
      for_each_step(angles_, operation, visit);
    } else if (operation.gate->name == "cx" && operation.controls.empty()) {  // most gates of a molecule
      frame_.absorb_cx(operation.qubits[0], operation.qubits[1]);
    } else {
      qubits_ = operation.touched();
      for_each_step(angles_, on_lowest_qubits(operation), visit);
    }
    return !has_failed_;
  }

 private:
  using Product = typename AnyFrame::Product;
  static constexpr bool kIsPacked = std::is_same_v<Product, Pauli>;

  // These two go from a step's qubits to the frame's.
  [[nodiscard]] int placed(int qubit) const { return kIsPacked ? qubit : qubits_[qubit]; }
  [[nodiscard]] Product placed(const Pauli& pauli) const {
    if constexpr (kIsPacked) {
      return pauli;
    } else {
      Product product;
      for_each_bit(pauli.x, [&](int qubit) { product.x.flip(qubits_[qubit]); });
      for_each_bit(pauli.z, [&](int qubit) { product.z.flip(qubits_[qubit]); });
      return product;
    }
  }

  void add_step(const PauliRotation& rotation, const StepQubits& on) {
    if (on.flipped < 0) {
      add_controlled(rotation, on);
    } else if (has_several_bits(on.controls)) {
      for (const PauliRotation& part : not_as_rotations(rotation.pauli)) add_controlled(part, on);
    } else {
      if (on.controls != 0) frame_.absorb_cx(placed(std::countr_zero(on.controls)), placed(on.flipped));
      // With no control, or one that must be 0, the target flips once more.
      if (on.controls == on.zero_controls) frame_.absorb_x(placed(on.flipped));
    }
  }

  // A projector on c controls is a sum of 2^c Z products, so a gate with many stays controlled.
  void add_controlled(const PauliRotation& rotation, const StepQubits& on) {
    if constexpr (kIsPacked) {
      if (on.controls != 0 && keep_controlled(rotation, on)) return;
    }
    expand_controls(
        rotation, on, [this](const PauliRotation& plain) { add_plain(placed(plain.pauli), plain.angle); },
        keeps_phase_);
  }

  // False if it is better expanded.
  bool keep_controlled(const PauliRotation& rotation, const StepQubits& on) {
    constexpr int kFewControls = 3;
    const bool has_many = count_bits(on.controls) > kFewControls;
    if (!has_many && rotation.pauli.x == 0) return false;
    std::vector<Control> checks;
    bool are_diagonal = true;
    for_each_bit(on.controls, [&](int qubit) {
      const PhasedPauli image = frame_.image(Pauli::on('Z', qubit));
      are_diagonal = are_diagonal && image.pauli.x == 0;
      checks.push_back({image.pauli.z, ((on.zero_controls & bit(qubit)) == 0) == (image.phase == 0)});
    });
    if (!has_many && !are_diagonal) return false;
    has_failed_ = has_failed_ || !are_diagonal;
    const PhasedPauli image = frame_.image(rotation.pauli);
    emit_(image.pauli, rotation.angle.times(image.sign()), std::move(checks));
    return true;
  }

  void add_plain(const Product& pauli, const AffineExpr& angle) {
    const std::optional<int> turns = quarter_turns(angle.constant);
    if (turns && angle.is_constant() && (framing_ == Framing::cliffords || *turns % 2 == 0))
      return frame_.absorb_rotation(pauli, *turns);
    // A transpiler writes RY(t) with RZ(t + pi), whose constant part commutes with the rest.
    const bool has_clifford_part = turns && *turns != 0 && framing_ == Framing::cliffords;
    if (has_clifford_part) frame_.absorb_rotation(pauli, *turns);
    auto image = frame_.image(pauli);
    AffineExpr signed_angle = angle.times(image.sign());
    if (has_clifford_part) signed_angle.constant = 0;
    emit_(std::move(image.pauli), std::move(signed_angle), std::vector<Control>());
  }

  const ExprGraph& angles_;
  Framing framing_;
  bool keeps_phase_;
  AnyFrame& frame_;
  Emit emit_;
  std::vector<int> qubits_;  // of the present gate, in a wide frame
  bool has_failed_ = false;
};

}  // namespace qnag
