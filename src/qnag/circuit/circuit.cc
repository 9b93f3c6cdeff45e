#include "qnag/circuit/circuit.h"

#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {

Circuit::Circuit(int qubit_count) : qubits(qubit_count) {
  if (qubits < 1 || qubits > kMostQubits) {
    reject("a circuit has from 1 to {} qubits, as far as memory allows, not {}", kMostQubits, qubits);
  }
}

Expr Circuit::add_input(std::string name) {
  inputs.push_back(std::move(name));
  return angles.variable(static_cast<std::uint32_t>(inputs.size() - 1));
}

Operation& Circuit::add(std::string_view gate, const std::vector<int>& on, const std::vector<Expr>& by) {
  Operation operation{.gate = find_gate(gate)};
  if (operation.gate == nullptr) reject("there is no gate {}", quote(gate));
  if (std::ssize(on) != operation.gate->qubits() || std::ssize(by) != operation.gate->angles) {
    reject("{} takes {} and {}, not {} and {}", gate, counted(operation.gate->qubits(), "qubit"),
           counted(operation.gate->angles, "angle"), on.size(), by.size());
  }
  Mask used = 0;
  for (std::size_t i = 0; i < on.size(); ++i) {
    if (on[i] < 0 || on[i] >= qubits) {
      reject("{} acts on qubit {}, but this circuit has qubits 0 to {}", gate, on[i], qubits - 1);
    }
    if ((used & bit(on[i])) != 0) reject("{} is given qubit {} twice", gate, on[i]);
    used |= bit(on[i]);
    operation.qubits[i] = static_cast<std::uint8_t>(on[i]);
  }
  for (std::size_t i = 0; i < by.size(); ++i) {
    if (by[i] >= angles.size()) reject("an angle of {} is not an expression of this circuit", gate);
    operation.angles[i] = by[i];
  }
  return operations.emplace_back(operation);
}

}  // namespace qnag
