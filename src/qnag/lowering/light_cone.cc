// Going backward, a gate is needed unless it commutes with all that is needed after it. This is judged qubit
// by qubit, from the Pauli letters that occur there, so it takes linear time at any width.

#include "qnag/lowering/light_cone.h"

#include <algorithm>
#include <set>

#include "qnag/circuit/transform.h"
#include "qnag/lowering/letters.h"

namespace qnag {
namespace {

class Walk {
 public:
  explicit Walk(const Circuit& circuit)
      : circuit_(circuit),
        later_(circuit.qubits),
        needed_{std::vector<bool>(circuit.operations.size()), std::vector<bool>(circuit.events.size())} {
    for (const Event& event : circuit.events) {
      if (event.is_skip()) skip_ends_.insert(event.skip_to_position);
    }
  }

  void observe(const PauliProduct& product) {
    for (const auto& [qubit, letter] : product.factors) later_[qubit] |= letters_of(letter);
  }

  Selection run(bool reads_bits) {
    const std::vector<bool> is_final = final_measurements(circuit_);
    std::size_t end = circuit_.operations.size();
    for (std::size_t i = circuit_.events.size(); i-- > 0;) {
      const Event& event = circuit_.events[i];
      pass_gates(event.position, end);
      end = event.position;
      needed_.events[i] = (reads_bits || !is_final[i]) && !event.is_passive() && pass_event(event);
    }
    pass_gates(0, end);
    return needed_;
  }

 private:
  bool pass_event(const Event& event) {
    const bool is_seen = std::ranges::any_of(event.qubits, [&](int qubit) { return later_[qubit] != 0; });
    if (!is_seen && event.bit < 0 && !event.qubits.empty()) return false;
    for (const int qubit : event.qubits)
      later_[qubit] |= event.kind == Event::Kind::measure ? kLetterZ : kAllLetters;
    return true;
  }

  void pass_gates(std::size_t first, std::size_t end) {
    while (end > first) {
      // Three gates are one only if they run or are skipped together.
      const bool is_spelled = ends_in_spelled_rzz(std::span(circuit_.operations).first(end).subspan(first)) &&
                              !skip_ends_.contains(end - 1) && !skip_ends_.contains(end - 2);
      const std::size_t count = is_spelled ? 3 : 1;
      end -= count;
      const Operation& operation = circuit_.operations[end];
      list_uses(operation, uses_);
      if (count == 3) uses_[1].letters = kLetterZ;
      const bool may_change_length = operation.transform && operation.transform->array >= 0;
      if (!may_change_length && std::ranges::all_of(uses_, [&](const QubitUse& use) {
            return commute(use.letters, later_[use.qubit]);
          }))
        continue;
      for (const QubitUse& use : uses_) later_[use.qubit] |= use.letters;
      for (std::size_t i = end; i < end + count; ++i) needed_.operations[i] = true;
    }
  }

  const Circuit& circuit_;
  std::vector<Letters> later_;
  Selection needed_;
  std::set<std::size_t> skip_ends_;  // the operations that an if's or an else's block ends before
  std::vector<QubitUse> uses_;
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
