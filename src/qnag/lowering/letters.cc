#include "qnag/lowering/letters.h"

namespace qnag {

void list_uses(const Operation& operation, std::vector<QubitUse>& uses) {
  uses.clear();
  for (const int qubit : operation.targets())
    uses.push_back({qubit, operation.transform ? kAllLetters : Letters{0}});
  for (std::size_t i = 0; i < uses.size() && !operation.transform; ++i) {
    for (const GateStep& step : operation.gate->steps) uses[i].letters |= letters_of(step.pattern[i]);
  }
  for (const ControlQubit& control : operation.controls) uses.push_back({control.qubit, kLetterZ});
}

bool ends_in_spelled_rzz(std::span<const Operation> operations) {
  if (operations.size() < 3) return false;
  const auto gates = operations.last(3);
  const auto is_plain = [](const Operation& operation, std::string_view name) {
    return operation.gate != nullptr && operation.gate->name == name && operation.controls.empty();
  };
  return is_plain(gates[0], "cx") && is_plain(gates[2], "cx") && gates[0].qubits == gates[2].qubits &&
         (is_plain(gates[1], "rz") || is_plain(gates[1], "p")) && gates[1].qubits[0] == gates[0].qubits[1];
}

}  // namespace qnag
