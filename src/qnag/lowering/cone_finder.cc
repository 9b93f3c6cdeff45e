#include "qnag/lowering/cone_finder.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <ranges>
#include <tuple>
#include <utility>

#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"
#include "qnag/lowering/dynamic.h"

namespace qnag {

// The wires are the qubits, then the bits, and then one for each position in the circuit, which holds the
// outcome of a condition there.
ConeFinder::ConeFinder(const Circuit& circuit, bool reads_bits)
    : qubits_(circuit.qubits), bits_(circuit.bits()), reads_bits_(reads_bits) {
  const std::vector<Event>& events = circuit.events;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (!events[i].is_skip()) continue;
    condition_wires_.resize(circuit.operations.size() + events.size(), kNone);
    const std::size_t ordinal = events[i].position + i;
    std::ranges::fill(std::span(condition_wires_).first(events[i].skip_end()).subspan(ordinal + 1),
                      qubits_ + bits_ + static_cast<int>(ordinal));
  }
  wires_.resize(qubits_ + bits_ + condition_wires_.size());
  last_member_.resize(wires_.size(), kNone);
  earliest_link_.resize(wires_.size());
  members_.reserve(circuit.operations.size() + events.size());

  const std::vector<bool> is_final = final_measurements(circuit);
  std::span rest(circuit.operations);
  for (std::size_t i = events.size(); i-- > 0; rest = rest.first(events[i].position)) {
    const std::size_t ordinal = events[i].position + i;
    link_gates(rest.subspan(events[i].position), ordinal + 1);
    if ((reads_bits || !is_final[i]) && !events[i].is_passive()) link_event(events[i], ordinal);
  }
  link_gates(rest, 0);
}

void ConeFinder::link_gates(std::span<const Operation> operations, std::size_t first_ordinal) {
  while (!operations.empty()) {
    const std::size_t last = first_ordinal + operations.size() - 1;
    // Three gates are one only if they run or are skipped together.
    const bool is_spelled =
        ends_in_spelled_rzz(operations) &&
        (condition_wires_.empty() || condition_wires_[last - 2] == condition_wires_[last]);
    const std::span written = operations.last(is_spelled ? 3 : 1);
    operations = operations.first(operations.size() - written.size());
    const Operation& gate = is_spelled ? respelled_.emplace_back(as_one_rzz(written)) : written[0];
    // An array that comes with a call may change the state's length.
    if (gate.transform && gate.transform->array >= 0)
      always_needed_.push_back(static_cast<std::int32_t>(members_.size()));
    list_uses(gate, uses_);
    link({.gate = &gate, .written = written, .ordinal = first_ordinal + operations.size()});
  }
}

void ConeFinder::link_event(const Event& event, std::size_t ordinal) {
  uses_.clear();
  for (const int qubit : event.qubits)
    uses_.push_back({qubit, event.kind == Event::Kind::measure ? kLetterZ : kAllLetters});
  if (event.bit >= 0) uses_.push_back({qubits_ + event.bit, kAllLetters});
  if (event.is_skip()) uses_.push_back({qubits_ + bits_ + static_cast<int>(ordinal), kAllLetters});
  if (event.kind == Event::Kind::skip_unless) {
    event.condition.for_each_bit([&](int tested) {
      if (std::ranges::count(uses_, qubits_ + tested, &QubitUse::qubit) == 0)
        uses_.push_back({qubits_ + tested, kLetterZ});
    });
  }
  link({.event = &event, .ordinal = ordinal});
}

void ConeFinder::link(const Cone::Member& member) {
  if (!condition_wires_.empty() && condition_wires_[member.ordinal] != kNone)
    uses_.push_back({condition_wires_[member.ordinal], kLetterZ});
  const auto number = static_cast<std::int32_t>(members_.size());
  members_.push_back(member);
  for (const QubitUse& use : uses_) {
    (last_member_[use.qubit] == kNone ? last_member_[use.qubit] : links_[earliest_link_[use.qubit]].earlier) =
        number;
    earliest_link_[use.qubit] = links_.size();
    links_.push_back({use});
  }
  link_ends_.push_back(links_.size());
}

void ConeFinder::reach(int wire, Letters letters) {
  if (wires_[wire].letters == 0 && letters != 0) {
    reached_.push_back(wire);
    reached_qubits_ += wire < qubits_ ? 1 : 0;
  }
  wires_[wire].letters |= letters;
}

// Going backward, a channel turns a product into those in its row. Most bring no new letter and no new qubit.
void ConeFinder::reach_through(const Event& noise) {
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
  for (int place = 0; place < channel.qubits; ++place) reach(noise.qubits.begin()[place], brought[place]);
}

Cone::Member ConeFinder::take(Cone::Member member, std::span<const Link> links) {
  const bool is_known_channel = member.event != nullptr && member.event->channel;
  const bool is_certain = condition_wires_.empty() || condition_wires_[member.ordinal] == kNone;
  member.is_unread = member.event != nullptr && member.event->kind == Event::Kind::measure &&
                     (member.event->bit < 0 || wires_[qubits_ + member.event->bit].letters == 0);
  if (is_known_channel) reach_through(*member.event);
  for (const auto& [use, earlier] : links) {
    Wire& wire = wires_[use.qubit];
    if (use.qubit >= qubits_) {
      if (use.letters == kLetterZ) reach(use.qubit, kLetterZ);
      if (use.letters != kLetterZ && is_certain) wire.letters = 0;  // what it held before is overwritten
      continue;
    }
    const Letters letters = use.letters == 0 ? kAllLetters : use.letters;  // so that its qubit is counted
    if (!is_known_channel) reach(use.qubit, letters);
    if (wire.letters == 0) continue;
    if (member.event != nullptr) member.event_qubits.push_back(use.qubit);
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

std::optional<Cone> ConeFinder::find(std::span<const PauliFactor> factors, int max_qubits) {
  for (const auto& [qubit, letter] : factors) reach(qubit, letters_of(letter));
  for (int read = 0; read < bits_ && reads_bits_; ++read) reach(qubits_ + read, kLetterZ);
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> waiting(always_needed_.begin(),
                                                                                       always_needed_.end());
  for (const int wire : reached_) {
    if (last_member_[wire] != kNone) waiting.push(last_member_[wire]);
  }
  Cone cone;
  while (!waiting.empty() && reached_qubits_ <= max_qubits) {
    const std::int32_t number = waiting.top();
    while (!waiting.empty() && waiting.top() == number) waiting.pop();
    const auto links = std::span(links_).first(link_ends_[number + 1]).subspan(link_ends_[number]);
    const auto commutes = [&](const Link& link) {
      return commute(link.use.letters, wires_[link.use.qubit].letters);
    };
    if (!std::ranges::all_of(links, commutes) || std::ranges::binary_search(always_needed_, number)) {
      const Event* const event = cone.members.emplace_back(take(members_[number], links)).event;
      cone.has_conditions = cone.has_conditions || (event != nullptr && event->is_skip());
    }
    for (const Link& link : links) {
      if (wires_[link.use.qubit].letters != 0 && link.earlier != kNone) waiting.push(link.earlier);
    }
  }
  for (const int wire : reached_) wires_[wire] = {};
  reached_.clear();
  cone.qubits = std::exchange(reached_qubits_, 0);
  return cone.qubits <= max_qubits ? std::optional(std::move(cone)) : std::nullopt;
}

bool has_cones_within(const Circuit& circuit, const Observable& observable, int max_qubits) {
  if (circuit.qubits <= max_qubits) return true;
  ConeFinder finder(circuit);
  return std::ranges::all_of(observable.terms, [&](const PauliTerm& term) {
    return finder.find(term.pauli.factors, max_qubits).has_value();
  });
}

void append_cone(const Cone& cone, bool keeps_bits, Circuit& circuit) {
  std::vector<std::pair<std::size_t, std::size_t>>
      open_skips;  // each one's end as it was written, and its event
  const auto end_skips_before = [&](std::size_t ordinal) {
    std::erase_if(open_skips, [&](const auto& skip) {
      if (skip.first <= ordinal) circuit.end_skip(skip.second);
      return skip.first <= ordinal;
    });
  };
  for (const Cone::Member& member : std::views::reverse(cone.members)) {
    end_skips_before(member.ordinal);
    if (member.gate != nullptr) {
      circuit.operations.insert(circuit.operations.end(), member.written.begin(), member.written.end());
    } else if (member.is_unread && !keeps_bits) {
      circuit.add_channel(channel_of(Event::Kind::measure), member.event->qubits);
    } else {
      if (member.event->is_skip()) open_skips.emplace_back(member.event->skip_end(), circuit.events.size());
      keep_event(*member.event, circuit);
    }
  }
  end_skips_before(SIZE_MAX);
}

}  // namespace qnag
