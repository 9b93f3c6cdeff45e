#pragma once

#include <array>
#include <functional>
#include <numbers>
#include <vector>

#include "qnag/circuit/circuit.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

/// exp(-i angle P / 2)
struct PauliRotation {
  Pauli pauli;
  AffineExpr angle;
};

/// The operation on qubits 0, 1, ... in the same order. What follows works with masks, so an operation of a
/// wide circuit needs this first; only `rewrite` and `append_narrow_gates` take any width.
Operation on_lowest_qubits(Operation operation);

/// The rotation that a step of an operation makes where its controls are met. A NOT has none.
PauliRotation step_rotation(const ExprGraph& angles, const Operation& operation, const GateStep& step);

/// The qubits that control a step, and the one that it flips if it is a NOT.
struct StepQubits {
  Mask controls = 0;
  Mask zero_controls = 0;  ///< those of `controls` that must be 0
  int flipped = -1;
};
StepQubits step_qubits(const Operation& operation, const GateStep& step);

/// Calls `visit(rotation, qubits)` for each step in time order. A NOT comes as X with no angle.
template <class Visit>
void for_each_step(const ExprGraph& angles, const Operation& operation, const Visit& visit) {
  const std::vector<GateStep>& steps = operation.gate->steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const GateStep& step = steps[operation.inverse ? steps.size() - 1 - i : i];
    const StepQubits on = step_qubits(operation, step);
    visit(on.flipped < 0 ? step_rotation(angles, operation, step) : PauliRotation{Pauli::on('X', on.flipped)},
          on);
  }
}

/// X = i RX(pi), where the factor i is a rotation about the identity.
inline std::array<PauliRotation, 2> not_as_rotations(const Pauli& x) {
  return {{{x, {.constant = std::numbers::pi}}, {{}, {.constant = -std::numbers::pi}}}};
}

/// A controlled rotation as 2^controls plain ones: a control on 1 is (1 - Z) / 2, and one on 0 is
/// (1 + Z) / 2. The rotation about the identity is only a global phase, so it is left out unless asked for.
template <class Emit>
void expand_controls(const PauliRotation& rotation, const StepQubits& on, const Emit& emit,
                     bool with_identity = false) {
  if (on.controls == 0) {
    if (with_identity || rotation.pauli != Pauli{}) emit(rotation);
    return;
  }
  const double share = 1 / static_cast<double>(bit(count_bits(on.controls)));
  for (Mask subset = on.controls;; subset = (subset - 1) & on.controls) {
    const Pauli pauli = rotation.pauli ^ Pauli{0, subset};
    if (with_identity || pauli != Pauli{})
      emit(PauliRotation{pauli, rotation.angle.times(parity(subset & ~on.zero_controls) ? -share : share)});
    if (subset == 0) break;
  }
}

constexpr int kMaxExpandedControls = 12;

/// An operation as plain rotations in time order, up to a global phase.
std::vector<PauliRotation> pauli_rotations(const ExprGraph& angles, const Operation& operation);

using ReplaceOperation = std::function<void(const Operation&, Circuit&)>;
using ReplaceEvent = std::function<void(const Event&, Circuit&)>;
void keep_operation(const Operation& operation, Circuit& circuit);
void keep_event(const Event& event, Circuit& circuit);

/// The circuit with each operation and event replaced by what these append. Conditions cover the same parts.
Circuit rewrite(const Circuit& circuit, const ReplaceOperation& replace_operation,
                const ReplaceEvent& replace_event = keep_event);

/// Appends gates of one and two qubits that equal a wider operation: Qiskit's definition for a gate of its
/// library, and otherwise a ladder of CX around each of its Pauli rotations.
void append_narrow_gates(const Operation& operation, Circuit& circuit);
Circuit as_narrow_gates(const Circuit& circuit);

/// A circuit in which every input is the angle of just one Pauli rotation, so that the two-term shift
/// rule is exact, and those angles as expressions of the original inputs.
struct SeparateAngles {
  Circuit circuit;
  ExprGraph graph;
  std::vector<Expr> angles;
};
SeparateAngles separate_angles(const Circuit& written);

}  // namespace qnag
