// Going backward, a gate is needed unless it commutes with all that is needed after it. This is judged qubit
// by qubit, from the Pauli letters that occur there, so it takes linear time at any width.

#include "qnag/lowering/light_cone.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "qnag/circuit/transform.h"

namespace qnag {
namespace {

using Letters = std::uint8_t;
constexpr Letters kX = 1;
constexpr Letters kY = 2;
constexpr Letters kZ = 4;
constexpr Letters kAll = kX | kY | kZ;

// Of a Pauli letter, or of a letter of a gate step's pattern.
Letters letters_of(char letter) {
  if (letter == 'I') return 0;
  return letter == 'X' || letter == 'N' ? kX : letter == 'Y' ? kY : kZ;
}

bool commute(Letters a, Letters b) { return a == 0 || b == 0 || (a == b && std::has_single_bit(a)); }

struct Use {
  int qubit = 0;
  Letters letters = 0;
};

void list_uses(const Operation& operation, std::vector<Use>& uses) {
  uses.clear();
  for (const int qubit : operation.targets())
    uses.push_back({qubit, operation.transform ? kAll : Letters{0}});
  for (std::size_t i = 0; i < uses.size() && !operation.transform; ++i) {
    Use& use = uses[i];
    for (const GateStep& step : operation.gate->steps) use.letters |= letters_of(step.pattern[i]);
  }
  for (const ControlQubit& control : operation.controls) uses.push_back({control.qubit, kZ});
}

class Walk {
 public:
  explicit Walk(const Circuit& circuit)
      : circuit_(circuit),
        later_(circuit.qubits),
        needed_{std::vector<bool>(circuit.operations.size()), std::vector<bool>(circuit.events.size())} {}

  void observe(const PauliProduct& product) {
    for (const auto& [qubit, letter] : product.factors) later_[qubit] |= letters_of(letter);
  }

  Selection run(bool reads_bits) {
    std::size_t end = circuit_.operations.size();
    for (std::size_t i = circuit_.events.size(); i-- > 0;) {
      const Event& event = circuit_.events[i];
      pass_gates(event.position, end);
      end = event.position;
      needed_.events[i] = (reads_bits || event.is_noise()) && pass_event(event);
    }
    pass_gates(0, end);
    return needed_;
  }

 private:
  bool pass_event(const Event& event) {
    const bool is_seen = std::ranges::any_of(event.qubits, [&](int qubit) { return later_[qubit] != 0; });
    if (!is_seen && event.bit < 0 && !event.qubits.empty()) return false;
    for (const int qubit : event.qubits) later_[qubit] |= event.kind == Event::Kind::measure ? kZ : kAll;
    return true;
  }

  void pass_gates(std::size_t first, std::size_t end) {
    while (end > first) {
      const std::size_t count = end - first >= 3 && is_spelled_rzz(end - 3) ? 3 : 1;
      end -= count;
      const Operation& operation = circuit_.operations[end];
      list_uses(operation, uses_);
      if (count == 3) uses_[1].letters = kZ;
      const bool may_change_length = operation.transform && operation.transform->array >= 0;
      if (!may_change_length &&
          std::ranges::all_of(uses_, [&](const Use& use) { return commute(use.letters, later_[use.qubit]); }))
        continue;
      for (const Use& use : uses_) later_[use.qubit] |= use.letters;
      for (std::size_t i = end; i < end + count; ++i) needed_.operations[i] = true;
    }
  }

  // A phase between two equal CX gates is diagonal as a whole, and it is how most tools export RZZ.
  [[nodiscard]] bool is_spelled_rzz(std::size_t first) const {
    const auto gates = std::span(circuit_.operations).subspan(first, 3);
    const auto is_plain = [](const Operation& operation, std::string_view name) {
      return operation.gate != nullptr && operation.gate->name == name && operation.controls.empty();
    };
    return is_plain(gates[0], "cx") && is_plain(gates[2], "cx") && gates[0].qubits == gates[2].qubits &&
           (is_plain(gates[1], "rz") || is_plain(gates[1], "p")) && gates[1].qubits[0] == gates[0].qubits[1];
  }

  const Circuit& circuit_;
  std::vector<Letters> later_;
  Selection needed_;
  std::vector<Use> uses_;
};

}  // namespace

Selection light_cone(const Circuit& circuit, std::span<const Observable> readouts) {
  Walk walk(circuit);
  for (const Observable& readout : readouts) {
    for (const PauliTerm& term : readout.terms) walk.observe(term.pauli);
  }
  return walk.run(false);
}

Selection light_cone_of_bits(const Circuit& circuit) { return Walk(circuit).run(true); }

}  // namespace qnag
