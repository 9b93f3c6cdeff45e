#include "qnag/methods/mixed/finish_early.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "qnag/lowering/letters.h"

namespace qnag::mixed {
namespace {

// The gates on one qubit. Its last run is the latest of them, which commute there.
struct Wire {
  std::vector<std::size_t> gates;
  std::size_t run_start = 0;
  Letters run_letters = kAllLetters;
  WideMask needs_before_run;
};

// The first so many gates on a qubit.
struct Prefix {
  int qubit = 0;
  std::size_t length = 0;
};

}  // namespace

std::vector<int> finishing_order(std::span<const WideMask> needs) {
  std::vector<int> order(needs.size());
  std::iota(order.begin(), order.end(), 0);
  WideMask unbegun = WideMask::below(static_cast<int>(needs.size()));
  std::vector<int> lacking(needs.size());  // how many of the qubits that each needs have not begun
  std::vector<std::vector<int>> needed_by(needs.size());
  for (const int qubit : order) {
    for_each_bit(needs[qubit] & unbegun, [&](int needed) {
      needed_by[needed].push_back(qubit);
      ++lacking[qubit];
    });
  }
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto best =
        std::ranges::min_element(next, order.end(), {}, [&](int qubit) { return lacking[qubit]; });
    std::rotate(next, best, best + 1);
    const WideMask beginning = unbegun & needs[*next];
    unbegun ^= beginning;
    for_each_bit(beginning, [&](int begun) {
      for (const int qubit : needed_by[begun]) --lacking[qubit];
    });
  }
  return order;
}

void reorder_commuting_gates(Circuit& circuit) {
  if (circuit.qubits > kMaxOrderedQubits) return;
  std::vector<Wire> wires(circuit.qubits);
  std::vector<WideMask> needs(circuit.qubits);
  std::vector<std::vector<Prefix>> waits_for(circuit.operations.size());
  std::vector<QubitUse> uses;
  for (std::size_t gate = 0; gate < waits_for.size(); ++gate) {
    list_uses(circuit.operations[gate], uses);
    WideMask own_needs;
    for (const auto& [qubit, letters] : uses) {
      Wire& wire = wires[qubit];
      if (letters == 0 || letters != wire.run_letters || !commute(letters, letters)) {
        wire.run_start = wire.gates.size();
        wire.run_letters = letters;
        wire.needs_before_run = needs[qubit];
      }
      wire.gates.push_back(gate);
      waits_for[gate].push_back({qubit, wire.run_start});
      own_needs |= wire.needs_before_run | WideMask::only(qubit);
    }
    for (const QubitUse& use : uses) needs[use.qubit] |= own_needs;
  }

  std::vector<std::size_t> order;
  std::vector<bool> is_placed(waits_for.size());
  std::vector<std::size_t> placed_length(circuit.qubits);
  const auto place_gate = [&](std::size_t gate) {
    if (!is_placed[gate]) order.push_back(gate);
    is_placed[gate] = true;
  };
  const auto place = [&](const Prefix& prefix) {
    for (std::size_t& next = placed_length[prefix.qubit]; next < prefix.length; ++next)
      place_gate(wires[prefix.qubit].gates[next]);
  };
  for (const int qubit : finishing_order(needs)) {
    const std::size_t first = order.size();
    place({qubit, wires[qubit].gates.size()});
    for (std::size_t i = first; i < order.size(); ++i) std::ranges::for_each(waits_for[order[i]], place);
    std::ranges::sort(std::span(order).subspan(first));
  }
  for (std::size_t gate = 0; gate < waits_for.size(); ++gate) place_gate(gate);  // those on no qubit

  std::vector<Operation> written = std::exchange(circuit.operations, {});
  for (const std::size_t gate : order) circuit.operations.push_back(std::move(written[gate]));
  for (Event& event : circuit.events) event.position = order.size();
}

}  // namespace qnag::mixed
