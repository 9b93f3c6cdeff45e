#include "qnag/qasm/definitions.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/qasm/powers.h"

namespace qnag {
namespace {

// What the enclosing calls have put around a gate.
struct Modifiers {
  std::vector<ControlQubit> controls;
  bool inverse = false;
  int line = 0;
};

void add_operation(const Gate& gate, std::span<const int> qubits, std::span<const Expr> angles,
                   const Modifiers& modifiers, Circuit& circuit) {
  Operation operation{.gate = &gate,
                      .inverse = modifiers.inverse,
                      .controls = modifiers.controls,

                      .line = modifiers.line};
  if (operation.width() > kMaxPackedQubits) {
    reject("{}:{}: a gate acts on at most {} qubits, with its controls", circuit.source, modifiers.line,
           kMaxPackedQubits);
  }
  std::ranges::copy(qubits, operation.qubits.begin());
  std::ranges::copy(angles, operation.angles.begin());
  for (const Expr angle : angles) {
    if (std::isfinite(circuit.angles[angle].value)) continue;
    reject("{}:{}: an angle of {} is not a finite number", circuit.source, modifiers.line, gate.name);
  }
  circuit.operations.push_back(std::move(operation));
}

void mark_block(std::size_t first, const Call& call, std::span<const int> qubits, const Modifiers& modifiers,
                Circuit& circuit) {
  const std::string name = call.name.empty() ? std::string(call.gate->name) : call.name;
  const bool is_standard = call.is_built_in || is_standard_gate(name, qubits.size());
  circuit.mark_block(first, block_under(modifiers.controls, {.name = name,
                                                             .qubits = {qubits.begin(), qubits.end()},
                                                             .is_standard = is_standard}));
}

void expand(const Call& call, std::span<const int> qubits, std::span<const Expr> angles, Modifiers modifiers,
            Circuit& circuit);

void expand_body(const Definition& definition, std::span<const int> qubits, std::span<const Expr> angles,
                 const Modifiers& modifiers, Circuit& circuit) {
  std::vector<int> inner_qubits;
  for (std::size_t i = 0; i < definition.body.size(); ++i) {
    const Call& inner = definition.body[modifiers.inverse ? definition.body.size() - 1 - i : i];
    inner_qubits.clear();
    for (const int formal : inner.qubits) inner_qubits.push_back(qubits[formal]);
    const auto inner_angles = circuit.angles.import(definition.angles, inner.angles,
                                                    [&](std::uint32_t formal) { return angles[formal]; });
    expand(inner, inner_qubits, inner_angles, modifiers, circuit);
  }
}

void expand_once(const Call& call, std::span<const int> qubits, std::span<const Expr> angles,
                 const Modifiers& modifiers, Circuit& circuit) {
  const std::size_t first = circuit.operations.size();
  if (call.gate != nullptr) {
    add_operation(*call.gate, qubits, angles, modifiers, circuit);
  } else {
    expand_body(*call.definition, qubits, angles, modifiers, circuit);
  }
  if (!call.name.empty()) mark_block(first, call, qubits, modifiers, circuit);
}

// The gate is expanded bare, and then replaced by its power.
void expand_fraction(const Call& call, std::span<const int> qubits, std::span<const Expr> angles,
                     const Modifiers& modifiers, Circuit& circuit) {
  std::vector<Operation>& operations = circuit.operations;
  const std::size_t first = operations.size();
  expand_once(call, qubits, angles, {.line = modifiers.line}, circuit);
  std::vector<Operation> raised =
      raise_to_powers(std::span(operations).subspan(first), call.fractional_powers,
                      qubits.empty() ? 0 : qubits[0], circuit.angles);
  if (raised.empty()) {
    reject(
        "{}:{}: a fractional power of a gate that depends on an input is supported only for one rotation or "
        "phase",
        circuit.source, modifiers.line);
  }
  operations.resize(first);
  if (qubits.empty()) raised.resize(1);  // a power of a phase is the phase that comes first
  if (modifiers.inverse) std::ranges::reverse(raised);
  for (const Operation& operation : raised) {
    add_operation(*operation.gate, qubits.first(operation.gate->qubits()),
                  std::span(operation.angles).first(operation.gate->angles), modifiers, circuit);
  }
  mark_block(first, call, qubits, modifiers, circuit);
}

void expand(const Call& call, std::span<const int> qubits, std::span<const Expr> angles, Modifiers modifiers,
            Circuit& circuit) {
  for (const bool value : call.control_values) {
    modifiers.controls.push_back({qubits.front(), value});
    qubits = qubits.subspan(1);
  }
  modifiers.inverse = modifiers.inverse != (call.power < 0);
  if (!call.fractional_powers.empty()) return expand_fraction(call, qubits, angles, modifiers, circuit);
  for (std::int64_t repeat = 0; repeat < std::abs(call.power); ++repeat)
    expand_once(call, qubits, angles, modifiers, circuit);
}

}  // namespace

double Call::cost() const {
  // An expression node takes about a quarter of a gate's memory, and a call's block about as much as a gate.
  // Controls and qubits are lists, which are copied.
  const double bare =
      gate != nullptr ? 1 : 1 + definition->cost + static_cast<double>(definition->angles.size()) / 4;
  const std::size_t long_lists = control_values.size() / 16 + qubits.size() / 64;
  const double once = bare + static_cast<double>(long_lists);
  if (!fractional_powers.empty()) return once + 6 + 3 * static_cast<double>(fractional_powers.size());
  return std::max(0.25, std::abs(static_cast<double>(power)) * once);
}

void expand_call(const Call& call, Circuit& circuit) {
  expand(call, call.qubits, call.angles, {.line = call.line}, circuit);
}

}  // namespace qnag
