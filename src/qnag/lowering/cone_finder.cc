#include "qnag/lowering/cone_finder.h"
#include "qnag/circuit/channel.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

namespace qnag {

ConeFinder::ConeFinder(const Circuit& circuit) : last_gate_(circuit.qubits, kNone), wires_(circuit.qubits) {
  std::vector<std::size_t> latest_link(circuit.qubits);
  std::vector<QubitUse> uses;
  std::size_t end = circuit.operations.size();
  const auto link_gates_from = [&](std::size_t first) {
    while (end > first) {
      const auto rest = std::span(circuit.operations).first(end).subspan(first);
      const bool is_spelled = ends_in_spelled_rzz(rest);
      const Operation& gate = is_spelled ? respelled_.emplace_back(as_one_rzz(rest.last(3))) : rest.back();
      end -= is_spelled ? 3 : 1;
      list_uses(gate, uses);
      link({.gate = &gate}, uses, latest_link);
    }
  };
  for (std::size_t i = circuit.events.size(); i-- > 0;) {
    const Event& event = circuit.events[i];
    if (!event.is_noise()) continue;
    link_gates_from(event.position);
    uses.clear();
    for (const int qubit : event.qubits) uses.push_back({qubit, kAllLetters});
    link({.noise = &event}, uses, latest_link);
  }
  link_gates_from(0);
}

void ConeFinder::link(const Cone::Member& member, std::span<const QubitUse> uses,
                      std::vector<std::size_t>& latest_link) {
  const auto number = static_cast<std::int32_t>(gates_.size());
  gates_.push_back(member);
  for (const QubitUse& use : uses) {
    (last_gate_[use.qubit] == kNone ? last_gate_[use.qubit] : links_[latest_link[use.qubit]].earlier_gate) =
        number;
    latest_link[use.qubit] = links_.size();
    links_.push_back({use});
  }
  link_ends_.push_back(links_.size());
}

// Going backward, a channel turns a product into those in its row. Most bring no new letter and no new qubit.
void ConeFinder::reach_through(const Event& noise, std::vector<int>& reached) {
  constexpr double kRounding = 1e-15;
  const Channel& channel = *noise.channel;
  const auto letters_at = [](std::size_t digits, int place) {
    return letters_of("IXYZ"[(digits >> (2 * place)) % 4]);
  };
  const auto may_come = [&](std::size_t digits, int place) {
    return place >= channel.qubits ||
           (letters_at(digits, place) & ~with_products(wires_[noise.qubits.begin()[place]].letters)) == 0;
  };
  std::array<Letters, 2> brought{};
  for (std::size_t after = 1; after < channel.size(); ++after) {
    if (!may_come(after, 0) || !may_come(after, 1)) continue;
    for (std::size_t before = 0; before < channel.size(); ++before) {
      if (std::abs(channel.at(after, before)) < kRounding) continue;
      for (const int place : {0, 1}) brought[place] |= letters_at(before, place);
    }
  }
  for (int place = 0; place < channel.qubits; ++place) {
    const int qubit = noise.qubits.begin()[place];
    if (wires_[qubit].letters == 0 && brought[place] != 0) reached.push_back(qubit);
    wires_[qubit].letters |= brought[place];
  }
}

Cone::Member ConeFinder::take(Cone::Member member, std::span<const Link> links) {
  for (const auto& [use, earlier_gate] : links) {
    Wire& wire = wires_[use.qubit];
    const Letters letters = use.letters == 0 ? kAllLetters : use.letters;  // so that its qubit is counted
    if (member.gate != nullptr) wire.letters |= letters;
    if (wire.letters == 0) continue;
    if (member.noise != nullptr) member.noisy_qubits.push_back(use.qubit);
    if (wire.run_letters == 0 || !commute(letters, wire.run_letters)) wire.depth_after_run = wire.run_depth;
    wire.run_letters = letters;
    member.depth = std::max(member.depth, wire.depth_after_run + 1);
  }
  for (const Link& link : links) {
    Wire& wire = wires_[link.use.qubit];
    if (wire.letters != 0) wire.run_depth = std::max(wire.run_depth, member.depth);
  }
  return member;
}

std::optional<Cone> ConeFinder::find(std::span<const PauliFactor> factors, int most_qubits) {
  std::vector<int> reached;
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> waiting;
  for (const auto& [qubit, letter] : factors) {
    if (wires_[qubit].letters == 0) reached.push_back(qubit);
    wires_[qubit].letters |= letters_of(letter);
    if (last_gate_[qubit] != kNone) waiting.push(last_gate_[qubit]);
  }
  Cone cone;
  while (!waiting.empty() && std::ssize(reached) <= most_qubits) {
    const std::int32_t gate = waiting.top();
    while (!waiting.empty() && waiting.top() == gate) waiting.pop();
    const auto links = std::span(links_).first(link_ends_[gate + 1]).subspan(link_ends_[gate]);
    const auto commutes = [&](const Link& link) {
      return commute(link.use.letters, wires_[link.use.qubit].letters);
    };
    if (!std::ranges::all_of(links, commutes)) {
      for (const Link& link : links) {
        if (wires_[link.use.qubit].letters == 0 && gates_[gate].gate != nullptr)
          reached.push_back(link.use.qubit);
      }
      if (gates_[gate].noise != nullptr) reach_through(*gates_[gate].noise, reached);
      cone.members.push_back(take(gates_[gate], links));
    }
    for (const Link& link : links) {
      if (wires_[link.use.qubit].letters != 0 && link.earlier_gate != kNone) waiting.push(link.earlier_gate);
    }
  }
  for (const int qubit : reached) wires_[qubit] = {};
  cone.qubits = static_cast<int>(reached.size());
  return cone.qubits <= most_qubits ? std::optional(std::move(cone)) : std::nullopt;
}

}  // namespace qnag
