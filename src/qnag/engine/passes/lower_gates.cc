#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "qnag/engine/passes/passes.h"

namespace qnag {
namespace {

constexpr double kPi = std::numbers::pi;

// A projector on c controls is a sum of 2^c Z products. Beyond this many, a gate stays controlled.
constexpr int kMostExpandedControls = 3;

std::optional<int> quarter_turns(const AffineExpr& angle) {
  const double turns = angle.constant / (kPi / 2);
  const double whole = std::nearbyint(turns);
  if (!angle.is_constant() || !(std::abs(whole) < 64 && std::abs(turns - whole) < 4e-15)) return std::nullopt;
  return static_cast<int>(whole);
}

struct Controls {
  Mask all = 0;
  Mask zeros = 0;
};

class Lowering {
 public:
  Lowering(const ExprGraph& angles, Framing framing, Frame& frame)
      : angles_(angles), framing_(framing), frame_(frame) {}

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
    Controls controls{operation.controls | operation.zero_controls, operation.zero_controls};
    Pauli pauli;
    std::optional<int> flipped;
    for (std::size_t i = 0; i < step.pattern.size(); ++i) {
      const int qubit = operation.qubits[i];
      if (step.pattern[i] == 'c') controls.all |= bit(qubit);
      if (step.pattern[i] == 'N') flipped = qubit;
      pauli = pauli ^ Pauli::on(step.pattern[i], qubit);
    }
    if (flipped) {
      add_not(*flipped, controls);
      return;
    }
    AffineExpr angle{.constant = step.half_turns * kPi};
    for (int i = 0; i < operation.gate->angles; ++i) {
      if (step.weights[i] != 0) angle.add(angles_.affine(operation.angles[i]), step.weights[i]);
    }
    add_controlled(pauli, operation.inverse ? angle.times(-1) : angle, controls);
  }

  void add_not(int target, Controls controls) {
    const Pauli x = Pauli::on('X', target);
    if (std::popcount(controls.all) > 1) {  // X = i RX(pi)
      add_controlled(x, {.constant = kPi}, controls);
      add_controlled({}, {.constant = -kPi}, controls);
      return;
    }
    if (controls.all != 0) frame_.absorb_cx(std::countr_zero(controls.all), target);
    if (controls.all == controls.zeros) frame_.absorb_rotation(x, 2);  // no control, or one that must be 0
  }

  void add_controlled(const Pauli& pauli, const AffineExpr& angle, Controls controls) {
    std::vector<Control> checks;
    bool diagonal_controls = true;
    for (Mask rest = controls.all; rest != 0; rest &= rest - 1) {
      const Mask qubit = rest & -rest;
      const PhasedPauli image = frame_.image(Pauli{0, qubit});
      diagonal_controls = diagonal_controls && image.pauli.x == 0;
      checks.push_back({image.pauli.z, ((controls.zeros & qubit) == 0) == (image.phase == 0)});
    }
    const bool few = std::ssize(checks) <= kMostExpandedControls;
    if (checks.empty() || (few && (pauli.x == 0 || !diagonal_controls))) {
      add_expanded(pauli, angle, controls);
    } else if (diagonal_controls) {
      const PhasedPauli image = frame_.image(pauli);
      rotations_.push_back({image.pauli, angle.times(image.sign()), std::move(checks)});
    } else {
      failed_ = true;
    }
  }

  // A control on 1 is the projector (1 - Z) / 2, and one on 0 is (1 + Z) / 2.
  void add_expanded(const Pauli& pauli, const AffineExpr& angle, Controls controls) {
    const double share = std::ldexp(1.0, -std::popcount(controls.all));
    for (Mask subset = controls.all;; subset = (subset - 1) & controls.all) {
      add_plain(pauli ^ Pauli{0, subset}, angle.times(parity(subset & ~controls.zeros) ? -share : share));
      if (subset == 0) break;
    }
  }

  void add_plain(const Pauli& pauli, AffineExpr angle) {
    if (pauli == Pauli{}) return;  // a global phase
    const auto turns = quarter_turns(angle);
    if (turns && (framing_ == Framing::cliffords || *turns % 2 == 0)) {
      frame_.absorb_rotation(pauli, *turns);
      return;
    }
    const PhasedPauli image = frame_.image(pauli);
    rotations_.push_back({image.pauli, image.phase == 0 ? std::move(angle) : angle.times(-1), {}});
  }

  const ExprGraph& angles_;
  Framing framing_;
  Frame& frame_;
  std::vector<Rotation> rotations_;
  bool failed_ = false;
};

}  // namespace

std::optional<std::vector<Rotation>> lower_gates(const ExprGraph& angles,
                                                 std::span<const Operation> operations, Framing framing,
                                                 Frame& frame) {
  Lowering lowering(angles, framing, frame);
  for (const Operation& operation : operations) lowering.add(operation);
  return lowering.finish();
}

}  // namespace qnag
