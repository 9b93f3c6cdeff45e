#include "qnag/lowering/reuse_qubits.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace qnag {
namespace {

struct Instruction {
  const Operation* gate = nullptr;
  const Event* noise = nullptr;
  Mask qubits = 0;
  Mask precedes = 0;  // the qubits that cannot finish without it
};

std::vector<Instruction> instructions_of(const Circuit& circuit) {
  std::vector<Instruction> all;
  auto event = circuit.events.begin();
  for (std::size_t i = 0; i <= circuit.operations.size(); ++i) {
    for (; event != circuit.events.end() && event->position == i; ++event)
      all.push_back({nullptr, &*event, event->qubits.mask()});
    if (i == circuit.operations.size()) break;
    all.push_back({&circuit.operations[i]});
    circuit.operations[i].for_each_qubit([&](int qubit) { all.back().qubits |= bit(qubit); });
  }
  std::vector<Mask> waiting_on(circuit.qubits);
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) waiting_on[qubit] = bit(qubit);
  for (auto each = all.rbegin(); each != all.rend(); ++each) {
    for_each_bit(each->qubits, [&](int qubit) { each->precedes |= waiting_on[qubit]; });
    for_each_bit(each->qubits, [&](int qubit) { waiting_on[qubit] = each->precedes; });
  }
  return all;
}

class Writer {
 public:
  explicit Writer(Circuit& out) : out_(out), numbers_(out.qubits) { out.qubits = 0; }

  [[nodiscard]] Mask begun() const { return begun_; }
  [[nodiscard]] const std::vector<int>& numbers() const { return numbers_; }

  void begin(Mask qubits) {
    for_each_bit(qubits & ~begun_, [&](int qubit) {
      numbers_[qubit] = free_.empty() ? out_.qubits++ : free_.back();
      if (free_.empty()) return;
      free_.pop_back();
      out_.add_event(Event::Kind::damp, {numbers_[qubit]}).strength = 1;
    });
    begun_ |= qubits;
  }

  void write(const Instruction& instruction) {
    begin(instruction.qubits);
    if (instruction.gate != nullptr)
      return out_.operations.emplace_back(*instruction.gate).renumber(numbers_);
    FewQubits qubits;
    for (const int qubit : instruction.noise->qubits) qubits.insert(numbers_[qubit]);
    out_.add_event(instruction.noise->kind, qubits).strength = instruction.noise->strength;
  }

  void release(int qubit) { free_.push_back(numbers_[qubit]); }

 private:
  Circuit& out_;
  std::vector<int> numbers_;
  std::vector<int> free_;
  Mask begun_ = 0;
};

}  // namespace

// The qubit that finishes next is the one that needs the fewest new ones.
std::vector<int> reuse_qubits(Circuit& circuit, Mask read) {
  const Circuit written = circuit;
  circuit.operations.clear();
  circuit.events.clear();
  std::vector<Instruction> left = instructions_of(written);
  std::vector<Mask> needs(written.qubits);
  for (const Instruction& each : left)
    for_each_bit(each.precedes, [&](int qubit) { needs[qubit] |= each.qubits; });

  Writer writer(circuit);
  for (Mask unread = (bit(written.qubits) - 1) & ~read; unread != 0;) {
    std::pair<int, int> best(kMostQubits, 0);
    for_each_bit(unread, [&](int qubit) {
      best = std::min(best, {std::popcount(needs[qubit] & ~writer.begun()), qubit});
    });
    const int next = best.second;
    const auto is_needed = [&](const Instruction& each) { return (each.precedes & bit(next)) != 0; };
    for (const Instruction& each : left) {
      if (is_needed(each)) writer.write(each);
    }
    std::erase_if(left, is_needed);
    if (needs[next] != 0) writer.release(next);
    unread ^= bit(next);
  }
  for (const Instruction& each : left) writer.write(each);
  writer.begin(read);
  return writer.numbers();
}

}  // namespace qnag
