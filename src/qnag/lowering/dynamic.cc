#include "qnag/lowering/dynamic.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"

namespace qnag {
namespace {

bool is_channel_of(Event::Kind kind, const Event& event) {
  return event.channel && event.channel->transfer == channel_of(kind)->transfer;
}

class Deferrer {
 public:
  explicit Deferrer(Circuit& out) : out_(out) {}

  void take(const Operation& operation) {
    const Controls active = begin_item();
    is_possible_ = is_possible_ && (active.empty() || !operation.transform);
    Controls& own = out_.operations.emplace_back(operation).controls;
    own.insert(own.end(), active.begin(), active.end());
  }

  void take(const Event& event, bool is_final) {
    const Controls active = begin_item();
    if (is_final) return;
    is_possible_ = is_possible_ && out_.qubits < kMaxPackedQubits;
    if (!is_possible_) return;
    if (event.kind == Event::Kind::skip_unless)
      return regions_.push_back({event.skip_end(), controls_for(event.condition)});
    if (event.kind == Event::Kind::skip) {  // it ends an if's block, and its else begins
      regions_.back() = {event.skip_end(), negated(regions_.back().controls)};
      return;
    }
    const int qubit = event.qubits.front();
    int record = out_.qubits++;
    flip(record, joined(active, {{qubit}}));
    if (event.kind == Event::Kind::reset || is_channel_of(Event::Kind::reset, event)) flip(qubit, {{record}});
    if (event.bit < 0) return;
    if (event.readout_error.any()) record = misread(record, event.readout_error, active);
    if (!active.empty() && records_.contains(event.bit))
      flip(record, joined(negated(active), {{records_[event.bit]}}));
    records_[event.bit] = record;
  }

  [[nodiscard]] bool is_possible() const { return is_possible_ && out_.qubits <= kMaxPackedQubits; }

 private:
  struct Region {
    std::size_t end = 0;
    Controls controls;
  };

  // The controls that the next operation or event is under.
  Controls begin_item() {
    while (!regions_.empty() && regions_.back().end <= items_) regions_.pop_back();
    ++items_;
    Controls all;
    for (const Region& region : regions_) all = joined(std::move(all), region.controls);
    return all;
  }

  void flip(int qubit, Controls controls) { out_.add("x", {qubit}).controls = std::move(controls); }

  // A new qubit, which is 1 with the probability that the record is read as 1.
  int misread(int record, const ReadoutError& error, const Controls& active) {
    const int reading = out_.qubits++;
    for (const auto& [value, probability] : {std::pair(false, error.of_zero), {true, 1 - error.of_one}}) {
      Controls controls = joined(active, {{record, value}});
      const Expr angle = out_.angles.constant(2 * std::asin(std::sqrt(probability)));
      out_.add("ry", {reading}, {angle}).controls = std::move(controls);
    }
    return reading;
  }

  // A qubit that stays 0.
  int zero() {
    if (zero_ < 0) zero_ = out_.qubits++;
    return zero_;
  }

  Controls joined(Controls controls, const Controls& more) {
    for (const ControlQubit& control : more) {
      const auto same = std::ranges::find(controls, control.qubit, &ControlQubit::qubit);
      if (same != controls.end() && same->value != control.value) return {{zero(), true}};
      if (same == controls.end()) controls.push_back(control);
    }
    return controls;
  }

  Controls negated(const Controls& controls) {
    if (controls.size() == 1) return {{controls[0].qubit, !controls[0].value}};
    const int are_met = out_.qubits++;
    flip(are_met, controls);
    return {{are_met, false}};
  }

  Controls controls_for(const Condition& condition) {
    Controls all;
    if (condition.join != Condition::Join::none) {
      const bool is_any = condition.join == Condition::Join::any;
      for (const Condition& part : condition.parts)
        all = joined(std::move(all), is_any ? negated(controls_for(part)) : controls_for(part));
      return is_any ? negated(all) : all;
    }
    if (condition.width < 64 && condition.value >= bit(condition.width)) all = {{zero(), true}};
    for (int i = 0; i < condition.width; ++i) {
      const auto record = records_.find(condition.first + i);
      all = joined(std::move(all), {{record == records_.end() ? zero() : record->second,
                                     i < 64 && (condition.value & bit(i)) != 0}});
    }
    return condition.equal ? all : negated(all);
  }

  Circuit& out_;
  std::vector<Region> regions_;
  std::map<int, int> records_;  // the qubit that holds each bit
  std::size_t items_ = 0;
  int zero_ = -1;
  bool is_possible_ = true;
};

}  // namespace

const std::shared_ptr<const Channel>& channel_of(Event::Kind kind) {
  static const auto reset = std::make_shared<const Channel>(amplitude_damping(1));
  static const auto unread = std::make_shared<const Channel>(phase_damping(1));
  return kind == Event::Kind::reset ? reset : unread;
}

bool has_other_noise(const Circuit& circuit) {
  return std::ranges::any_of(circuit.events, [](const Event& event) {
    return event.is_noise() && !is_channel_of(Event::Kind::reset, event) &&
           !is_channel_of(Event::Kind::measure, event);
  });
}

Circuit with_channels(const Circuit& circuit) {
  const std::vector<bool> is_final = final_measurements(circuit);
  std::vector<bool> is_read(circuit.events.size());
  std::set<int> tested_later;
  for (std::size_t i = circuit.events.size(); i-- > 0;) {
    const Event& event = circuit.events[i];
    is_read[i] = tested_later.contains(event.bit);
    if (event.kind == Event::Kind::skip_unless)
      event.condition.for_each_bit([&](int tested) { tested_later.insert(tested); });
  }
  return rewrite(circuit, keep_operation, [&](const Event& event, Circuit& out) {
    const std::size_t i = &event - circuit.events.data();
    if (is_final[i]) return;
    if (is_read[i] || event.is_skip() || event.is_noise()) return keep_event(event, out);
    out.add_channel(channel_of(event.kind), event.qubits);
  });
}

std::optional<Circuit> deferred(const Circuit& circuit) {
  if (circuit.qubits >= kMaxPackedQubits || has_other_noise(circuit)) return std::nullopt;
  const std::vector<bool> is_final = final_measurements(circuit);
  Circuit out = circuit;
  out.operations.clear();
  out.events.clear();
  Deferrer deferrer(out);
  circuit.for_each(
      [&](const Operation& operation) { deferrer.take(operation); },
      [&](const Event& event) { deferrer.take(event, is_final[&event - circuit.events.data()]); });
  return deferrer.is_possible() ? std::optional(std::move(out)) : std::nullopt;
}

}  // namespace qnag
