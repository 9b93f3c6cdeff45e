#include "qnag/lowering/add_noise.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/decompose.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/dynamic.h"

namespace qnag {
namespace {

// Of an operation on at most two qubits.
WrittenGate as_written(const Operation& operation) {
  if (operation.written) return {fold_case(operation.written->name), operation.written->qubits};
  WrittenGate gate{std::string(operation.controls.size(), 'c') + std::string(operation.gate->name)};
  for (const ControlQubit& control : operation.controls) gate.qubits.push_back(control.qubit);
  for (const int qubit : operation.targets()) gate.qubits.push_back(qubit);
  return gate;
}

class NoiseWriter {
 public:
  NoiseWriter(const Noise& noise, int qubits) : noise_(noise), is_disturbed_(qubits), is_read_(qubits) {}

  void write(const Operation& operation, Circuit& out) {
    keep_operation(operation, out);
    if (noise_.on_gates()) follow(as_written(operation), false, out);
  }

  void write(const Event& event, bool is_final, FinalMeasurements final, Circuit& out) {
    const int qubit = event.qubits.front();
    switch (event.kind) {
      case Event::Kind::measure:
        if (!is_final || final == FinalMeasurements::made) follow({"measure", event.qubits}, true, out);
        keep_event(event, out);
        out.events.back().misreading = noise_.of(qubit).misreading;
        is_read_[qubit] = is_final;
        return;
      case Event::Kind::reset:
        keep_event(event, out);
        return follow({"reset", event.qubits}, true, out);
      case Event::Kind::first_reset:
        if (is_disturbed_[qubit]) add(channel_of(Event::Kind::reset), event.qubits, out);
        return follow({"reset", event.qubits}, true, out);
      case Event::Kind::delay:
        if (is_read_[qubit]) return;
        if (const Relaxation& own = noise_.of(qubit).relaxation; own.any())
          add(std::make_shared<const Channel>(own.over(seconds_of(event, out))), event.qubits, out);
        return follow({"delay", event.qubits}, true, out);
      default:
        keep_event(event, out);
    }
  }

 private:
  [[nodiscard]] double seconds_of(const Event& delay, const Circuit& circuit) const {
    const auto [length, is_in_dt] = delay.duration;
    const std::string place = circuit.source + (delay.line > 0 ? fmt::format(":{}", delay.line) : "");
    if (std::isnan(length))
      reject("{}: a qubit relaxes over a delay, so its duration must be a number", place);
    if (is_in_dt && noise_.dt == 0)
      reject("{}: a delay is in units of dt, but the noise model has no dt", place);
    return is_in_dt ? length * noise_.dt : length;
  }

  [[nodiscard]] Channel relaxation_of(const FewQubits& qubits, double duration) const {
    const auto own = [&](int qubit) { return noise_.of(qubit).relaxation.over(duration); };
    return qubits.size() == 1 ? own(qubits.front()) : side_by_side(own(qubits.front()), own(qubits.back()));
  }

  // All its rules as one channel, or null.
  [[nodiscard]] std::shared_ptr<const Channel> noise_of(const WrittenGate& gate, bool must_be_named) const {
    const std::size_t size = gate.qubits.size() - 1;
    std::shared_ptr<const Channel> all;
    for (const NoiseRule& rule : noise_.rules) {
      if (!rule.covers(gate, must_be_named)) continue;
      const auto own =
          rule.channels[size]
              ? rule.channels[size]
              : std::make_shared<const Channel>(relaxation_of(gate.qubits, rule.durations[size]));
      all = all ? std::make_shared<const Channel>(all->then(*own)) : own;
    }
    return all;
  }

  void follow(const WrittenGate& gate, bool must_be_named, Circuit& out) {
    if (gate.qubits.empty()) return;
    const auto [known, is_new] = known_.try_emplace(gate);
    if (is_new) known->second = noise_of(gate, must_be_named);
    if (known->second) add(known->second, gate.qubits, out);
  }

  void add(const std::shared_ptr<const Channel>& channel, const FewQubits& qubits, Circuit& out) {
    out.add_channel(channel, qubits);
    for (const int qubit : qubits) is_disturbed_[qubit] = true;
  }

  const Noise& noise_;
  std::map<WrittenGate, std::shared_ptr<const Channel>> known_;
  std::vector<bool> is_disturbed_;  // by noise, though perhaps by no gate
  std::vector<bool> is_read_;       // for good, so that later noise changes nothing
};

}  // namespace

Circuit add_noise(Circuit circuit, const Noise& noise, FinalMeasurements final) {
  if (!noise.any() && std::ranges::none_of(circuit.events, &Event::is_passive)) return circuit;
  if (noise.on_gates()) circuit = as_narrow_gates(circuit);
  const std::vector<bool> is_final = final_measurements(circuit);
  NoiseWriter writer(noise, circuit.qubits);
  return rewrite(
      circuit, [&](const Operation& operation, Circuit& out) { writer.write(operation, out); },
      [&](const Event& event, Circuit& out) {
        writer.write(event, is_final[&event - circuit.events.data()], final, out);
      });
}

Misreadings misreadings_of(const Noise& noise, int qubits) {
  Misreadings misreadings;
  for (int qubit = 0; qubit < qubits && noise.misreads_values; ++qubit)
    misreadings.set(qubit, noise.of(qubit).misreading);
  return misreadings;
}

std::optional<std::string> gates_off_device(const Circuit& circuit, const Noise& noise) {
  constexpr std::size_t kMostNamed = 6;
  if (noise.device_gates.empty() || !can_be_gates(circuit)) return std::nullopt;
  std::set<WrittenGate> gates;
  for (const Operation& operation : as_narrow_gates(circuit).operations) gates.insert(as_written(operation));
  std::vector<std::string> lacking;
  for (const WrittenGate& gate : gates) {
    const auto is_for_others = [&](const NoiseRule& rule) {
      return std::ranges::count(rule.names, gate.name) > 0;
    };
    const auto covers = [&](const NoiseRule& rule) { return rule.covers(gate, false); };
    if (gate.qubits.empty() || std::ranges::any_of(noise.rules, covers)) continue;
    const bool has_name = std::ranges::count(noise.device_gates, gate.name) > 0;
    if (has_name && (gate.qubits.size() == 1 || std::ranges::none_of(noise.rules, is_for_others))) continue;
    const std::string named =
        quote(gate.name) + (has_name ? fmt::format(" on qubits {}", fmt::join(gate.qubits, " and ")) : "");
    if (lacking.size() < kMostNamed && (lacking.empty() || lacking.back() != named)) lacking.push_back(named);
  }
  if (lacking.empty()) return std::nullopt;
  return fmt::format(
      "the noise model's device has no {}, so such gates run without noise; transpile the circuit for the "
      "device",
      fmt::join(lacking, ", no "));
}

}  // namespace qnag
