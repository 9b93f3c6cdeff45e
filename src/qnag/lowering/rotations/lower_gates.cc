#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "qnag/circuit/decompose.h"
#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {
namespace {

constexpr double kPi = std::numbers::pi;

// A projector on c controls is a sum of 2^c Z products. Beyond this many, a gate stays controlled.
constexpr int kMaxExpandedControls = 3;

class Lowering {
 public:
  Lowering(const ExprGraph& angles, Framing framing, Frame& frame, bool keeps_phase)
      : angles_(angles), framing_(framing), frame_(frame), keeps_phase_(keeps_phase) {}

  void add(const Operation& operation) {
    const std::vector<GateStep>& steps = operation.gate->steps;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      add_step(operation, steps[operation.inverse ? steps.size() - 1 - i : i]);
    }
  }

  std::optional<std::vector<Rotation>> finish() {
    if (failed_) return std::nullopt;
    return std::move(rotations_);
  }

 private:
  void add_step(const Operation& operation, const GateStep& step) {
    const StepQubits on = step_qubits(operation, step);
    if (on.flipped < 0) {
      add_controlled(step_rotation(angles_, operation, step), on);
    } else if (std::popcount(on.controls) > 1) {  // X = i RX(pi)
      add_controlled({Pauli::on('X', on.flipped), {.constant = kPi}}, on);
      add_controlled({{}, {.constant = -kPi}}, on);
    } else {
      if (on.controls != 0) frame_.absorb_cx(std::countr_zero(on.controls), on.flipped);
      // With no control, or one that must be 0, the target flips once more.
      if (on.controls == on.zero_controls) frame_.absorb_x(on.flipped);
    }
  }

  void add_controlled(const PauliRotation& rotation, const StepQubits& on) {
    std::vector<Control> checks;
    bool diagonal_controls = true;
    for (Mask rest = on.controls; rest != 0; rest &= rest - 1) {
      const Mask qubit = rest & -rest;
      const PhasedPauli image = frame_.image(Pauli{0, qubit});
      diagonal_controls = diagonal_controls && image.pauli.x == 0;
      checks.push_back({image.pauli.z, ((on.zero_controls & qubit) == 0) == (image.phase == 0)});
    }
    const bool few = std::ssize(checks) <= kMaxExpandedControls;
    if (checks.empty() || (few && (rotation.pauli.x == 0 || !diagonal_controls))) {
      expand_controls(
          rotation, on, [this](PauliRotation plain) { add_plain(plain.pauli, std::move(plain.angle)); },
          keeps_phase_);
    } else if (diagonal_controls) {
      const PhasedPauli image = frame_.image(rotation.pauli);
      rotations_.push_back({image.pauli, rotation.angle.times(image.sign()), std::move(checks)});
    } else {
      failed_ = true;
    }
  }

  void add_plain(const Pauli& pauli, AffineExpr angle) {
    const auto turns = angle.is_constant() ? quarter_turns(angle.constant) : std::nullopt;
    if (turns && (framing_ == Framing::cliffords || *turns % 2 == 0)) {
      frame_.absorb_rotation(pauli, *turns);
      return;
    }
    // A transpiler writes RY(t) with RZ(t + pi), whose constant part commutes with the rest.
    if (const auto offset = quarter_turns(angle.constant);
        offset && *offset != 0 && framing_ == Framing::cliffords) {
      frame_.absorb_rotation(pauli, *offset);
      angle.constant = 0;
    }
    const PhasedPauli image = frame_.image(pauli);
    rotations_.push_back({image.pauli, image.phase == 0 ? std::move(angle) : angle.times(-1), {}});
  }

  const ExprGraph& angles_;
  Framing framing_;
  Frame& frame_;
  bool keeps_phase_;
  std::vector<Rotation> rotations_;
  bool failed_ = false;
};

}  // namespace

std::optional<std::vector<Rotation>> lower_gates(const ExprGraph& angles,
                                                 std::span<const Operation> operations, Framing framing,
                                                 Frame& frame, bool keeps_phase) {
  Lowering lowering(angles, framing, frame, keeps_phase);
  for (const Operation& operation : operations) lowering.add(operation);
  return lowering.finish();
}

}  // namespace qnag
