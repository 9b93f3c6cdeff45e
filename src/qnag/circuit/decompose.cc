#include "qnag/circuit/decompose.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/standard_definitions.h"
#include "qnag/circuit/synthesis.h"

namespace qnag {
namespace {

constexpr double kPi = std::numbers::pi;

Expr to_expr(const AffineExpr& affine, ExprGraph& graph) {
  Expr sum = graph.constant(affine.constant);
  for (const auto& [node, weight] : affine.terms) sum = graph.add(sum, graph.scale(weight, node));
  return sum;
}

// A rotation of one or two qubits, between gates that fold the other qubits' Z onto one of them.
void append_rotation(const Pauli& pauli, Expr angle, Circuit& circuit) {
  const Mask core = pauli.x != 0 ? pauli.x : std::bit_floor(pauli.z);
  const int pivot = std::countr_zero(core);
  std::string gate = "r";
  std::vector<int> qubits;
  for (Mask rest = core; rest != 0; rest &= rest - 1)
    gate += fold_case(std::string(1, pauli.letter(qubits.emplace_back(std::countr_zero(rest)))));
  const auto fold = [&] {
    for (Mask rest = pauli.z & ~core; rest != 0; rest &= rest - 1) {
      circuit.add(pauli.letter(pivot) == 'X' ? "cz" : "cx", {std::countr_zero(rest), pivot});
    }
  };
  fold();
  circuit.add(gate, qubits, {angle});
  fold();
}

// For an operation on any qubits, whose angles are of `graph`.
void append_as_rotations(const ExprGraph& graph, const Operation& operation, Circuit& circuit,
                         const std::function<Expr(const AffineExpr&)>& new_angle) {
  const std::size_t first = circuit.operations.size();
  for (const auto& [pauli, angle] : pauli_rotations(graph, on_lowest_qubits(operation)))
    append_rotation(pauli, new_angle(angle), circuit);
  const std::vector<int> qubits = operation.touched();
  for (Operation& added : std::span(circuit.operations).subspan(first)) added.renumber(qubits);
}

}  // namespace

Operation on_lowest_qubits(Operation operation) {
  const std::vector<int> qubits = operation.touched();
  const auto lower = [&](int& qubit) {
    qubit = static_cast<int>(std::ranges::find(qubits, qubit) - qubits.begin());
  };
  for (int i = 0; i < operation.gate->qubits(); ++i) lower(operation.qubits[i]);
  for (ControlQubit& control : operation.controls) lower(control.qubit);
  return operation;
}

PauliRotation step_rotation(const ExprGraph& angles, const Operation& operation, const GateStep& step) {
  const double direction = operation.inverse ? -1 : 1;
  PauliRotation rotation{.angle = {.constant = direction * step.half_turns * kPi}};
  for (std::size_t i = 0; i < step.pattern.size(); ++i)
    rotation.pauli = rotation.pauli ^ Pauli::on(step.pattern[i], operation.qubits[i]);
  for (int i = 0; i < operation.gate->angles; ++i) {
    if (step.weights[i] != 0)
      rotation.angle.add(angles.affine(operation.angles[i]), direction * step.weights[i]);
  }
  return rotation;
}

StepQubits step_qubits(const Operation& operation, const GateStep& step) {
  StepQubits on;
  for (const auto& [qubit, value] : operation.controls) {
    on.controls |= bit(qubit);
    on.zero_controls |= value ? 0 : bit(qubit);
  }
  for (std::size_t i = 0; i < step.pattern.size(); ++i) {
    if (step.pattern[i] == 'c') on.controls |= bit(operation.qubits[i]);
    if (step.pattern[i] == 'N') on.flipped = operation.qubits[i];
  }
  return on;
}

std::vector<PauliRotation> pauli_rotations(const ExprGraph& angles, const Operation& operation) {
  std::vector<PauliRotation> rotations;
  const auto emit = [&](PauliRotation rotation) { rotations.push_back(std::move(rotation)); };
  for_each_step(angles, operation, [&](const PauliRotation& rotation, const StepQubits& on) {
    if (std::popcount(on.controls) > kMaxExpandedControls) {
      reject("line {}: with shots, noise or natural-nag a gate may have at most {} controls", operation.line,
             kMaxExpandedControls);
    }
    if (on.flipped < 0) return expand_controls(rotation, on, emit);
    for (const PauliRotation& part : not_as_rotations(rotation.pauli)) expand_controls(part, on, emit);
  });
  return rotations;
}

void keep_operation(const Operation& operation, Circuit& circuit) { circuit.operations.push_back(operation); }

void keep_event(const Event& event, Circuit& circuit) {
  circuit.events.emplace_back(event).position = circuit.operations.size();
}

Circuit rewrite(const Circuit& circuit, const ReplaceOperation& replace_operation,
                const ReplaceEvent& replace_event) {
  Circuit result = circuit;
  result.operations.clear();
  result.events.clear();
  // The result's operations and events, after so many of the circuit's together.
  std::vector<std::pair<std::size_t, std::size_t>> places(1);
  const auto with = [&](const auto& replace) {
    return [&](const auto& item) {
      replace(item, result);
      places.emplace_back(result.operations.size(), result.events.size());
    };
  };
  circuit.for_each(with(replace_operation), with(replace_event));
  for (Event& event : result.events)
    std::tie(event.skip_to_position, event.skip_to_event) = places[event.skip_end()];
  return result;
}

void append_narrow_gates(const Operation& operation, Circuit& circuit) {
  if (operation.width() <= 2) {
    circuit.operations.push_back(operation);
    return;
  }
  if (operation.controls.empty() && append_standard_definition(operation, circuit)) return;
  append_as_rotations(circuit.angles, operation, circuit,
                      [&](const AffineExpr& angle) { return to_expr(angle, circuit.angles); });
}

Circuit as_narrow_gates(const Circuit& circuit) { return rewrite(as_gates(circuit), append_narrow_gates); }

SeparateAngles separate_angles(const Circuit& written) {
  if (written.has_trained_noise())
    reject("a channel whose strength is trained needs exact values, and so a density matrix");
  const Circuit circuit = as_gates(written);
  SeparateAngles result{.graph = circuit.angles};
  Circuit blank = circuit;
  blank.inputs.clear();
  blank.angles = {};
  result.circuit = rewrite(blank, [&](Operation operation, Circuit& out) {
    const std::span angles = std::span(operation.angles).first(operation.gate->angles);
    if (std::ranges::all_of(angles,
                            [&](Expr angle) { return circuit.angles.constant_value(angle).has_value(); })) {
      for (Expr& angle : angles) angle = out.angles.constant(circuit.angles[angle].value);
      out.operations.push_back(operation);
      return;
    }
    append_as_rotations(circuit.angles, operation, out, [&](const AffineExpr& angle) {
      if (angle.is_constant()) return out.angles.constant(angle.constant);
      result.angles.push_back(to_expr(angle, result.graph));
      return out.add_input("");
    });
  });
  return result;
}

}  // namespace qnag
