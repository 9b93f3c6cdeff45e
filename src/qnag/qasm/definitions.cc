#include "qnag/qasm/definitions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "qnag/base/error.h"
#include "qnag/qasm/powers.h"

namespace qnag {
namespace {

// What the enclosing calls have put around a gate.
struct Modifiers {
  Mask controls = 0;
  Mask zero_controls = 0;
  bool inverse = false;
  int line = 0;
};

void add_operation(const Gate& gate, std::span<const int> qubits, std::span<const Expr> angles,
                   const Modifiers& modifiers, Circuit& circuit) {
  Operation operation{.gate = &gate,
                      .inverse = modifiers.inverse,
                      .controls = modifiers.controls,
                      .zero_controls = modifiers.zero_controls,
                      .line = modifiers.line};
  std::ranges::transform(qubits, operation.qubits.begin(),
                         [](int qubit) { return static_cast<std::uint8_t>(qubit); });
  std::ranges::copy(angles, operation.angles.begin());
  for (const Expr angle : angles) {
    if (std::isfinite(circuit.angles[angle].value)) continue;
    reject("{}:{}: an angle of {} is not a finite number", circuit.source, modifiers.line, gate.name);
  }
  circuit.operations.push_back(operation);
}

void mark_if_narrow(std::size_t first, std::span<const int> qubits, const Modifiers& modifiers,
                    Circuit& circuit) {
  Mask written_on = modifiers.controls | modifiers.zero_controls;
  for (const int qubit : qubits) written_on |= bit(qubit);
  if (std::popcount(written_on) <= 2) circuit.mark_as_one_gate(first, written_on);
}

void expand(const Call& call, std::span<const int> qubits, std::span<const Expr> angles, Modifiers modifiers,
            Circuit& circuit);

void expand_body(const Definition& definition, std::span<const int> qubits, std::span<const Expr> angles,
                 const Modifiers& modifiers, Circuit& circuit) {
  const std::size_t first = circuit.operations.size();
  std::vector<int> inner_qubits;
  for (std::size_t i = 0; i < definition.body.size(); ++i) {
    const Call& inner = definition.body[modifiers.inverse ? definition.body.size() - 1 - i : i];
    inner_qubits.clear();
    for (const int formal : inner.qubits) inner_qubits.push_back(qubits[formal]);
    const auto inner_angles = circuit.angles.import(definition.angles, inner.angles,
                                                    [&](std::uint32_t formal) { return angles[formal]; });
    expand(inner, inner_qubits, inner_angles, modifiers, circuit);
  }
  mark_if_narrow(first, qubits, modifiers, circuit);
}

void expand_once(const Call& call, std::span<const int> qubits, std::span<const Expr> angles,
                 const Modifiers& modifiers, Circuit& circuit) {
  if (call.gate != nullptr) {
    add_operation(*call.gate, qubits, angles, modifiers, circuit);
  } else {
    expand_body(*call.definition, qubits, angles, modifiers, circuit);
  }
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
  if (modifiers.inverse) std::ranges::reverse(raised);
  for (const Operation& operation : raised) {
    Modifiers own = modifiers;
    own.controls |= operation.controls;
    own.zero_controls |= operation.zero_controls;
    add_operation(*operation.gate, qubits.first(operation.gate->qubits()),
                  std::span(operation.angles).first(operation.gate->angles), own, circuit);
  }
  mark_if_narrow(first, qubits, modifiers, circuit);
}

void expand(const Call& call, std::span<const int> qubits, std::span<const Expr> angles, Modifiers modifiers,
            Circuit& circuit) {
  for (const bool value : call.control_values) {
    (value ? modifiers.controls : modifiers.zero_controls) |= bit(qubits.front());
    qubits = qubits.subspan(1);
  }
  modifiers.inverse = modifiers.inverse != (call.power < 0);
  if (!call.fractional_powers.empty()) return expand_fraction(call, qubits, angles, modifiers, circuit);
  for (std::int64_t repeat = 0; repeat < std::abs(call.power); ++repeat)
    expand_once(call, qubits, angles, modifiers, circuit);
}

}  // namespace

double Call::cost() const {
  // An expression node takes about a quarter of a gate's memory, and a call that only passes on, some time.
  const double once =
      gate != nullptr ? 1 : 0.25 + definition->cost + static_cast<double>(definition->angles.size()) / 4;
  if (!fractional_powers.empty()) return once + 6 + 3 * static_cast<double>(fractional_powers.size());
  return std::max(0.25, std::abs(static_cast<double>(power)) * once);
}

void expand_call(const Call& call, Circuit& circuit) {
  expand(call, call.qubits, call.angles, {.line = call.line}, circuit);
}

}  // namespace qnag
