#include "qnag/lowering/noise_checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/lists.h"
#include "qnag/base/text.h"
#include "qnag/circuit/composite.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/lowering/place_noise.h"

namespace qnag {
namespace {

constexpr std::size_t kMaxNamed = 6;

std::string on_qubits(const FewQubits& qubits) {
  return fmt::format("on qubit{} {}", qubits.size() == 1 ? "" : "s", fmt::join(qubits, " and "));
}

// What the device lacks for this gate, or nothing. A device lists its qubits, and a rule for each pair that a
// two-qubit gate can join.
std::string what_device_lacks(const NamedGate& gate, const Noise& noise) {
  const auto gives_own_noise = [&](const NoiseRule& rule) { return rule.covers(gate, true); };
  const bool has_name =
      contains(noise.device_gates, gate.unlabelled_name) || contains(noise.device_gates, gate.name);
  if (!has_name) return std::ranges::any_of(noise.rules, gives_own_noise) ? "" : quote(gate.unlabelled_name);
  for (const int qubit : gate.qubits) {
    if (!noise.qubits.empty() && qubit > noise.qubits.rbegin()->first) return fmt::format("qubit {}", qubit);
  }
  bool lists_pairs = false;
  for (const NoiseRule& rule : noise.rules) {
    if (gate.qubits.size() == 1 || gives_own_noise(rule)) return "";
    if (!contains(rule.names, gate.unlabelled_name)) continue;
    if (rule.qubits.empty() || contains(rule.qubits, gate.qubits)) return "";
    lists_pairs = true;
  }
  return lists_pairs ? fmt::format("{} {}", quote(gate.unlabelled_name), on_qubits(gate.qubits)) : "";
}

void require_on_device(const Circuit& circuit, std::span<const NamedGate> gates, const Noise& noise) {
  std::set<std::string> lacking;
  for (const NamedGate& gate : gates) {
    if (std::string what = what_device_lacks(gate, noise); !what.empty() && lacking.size() < kMaxNamed)
      lacking.insert(std::move(what));
  }
  if (lacking.empty()) return;
  reject(
      "{}: the noise model's device has no {}, so it cannot say what noise such a gate has; give a circuit "
      "that is transpiled for the device, add a rule that names the gate, or use rates that cover every "
      "gate, such as depolarizing=0.001,depolarizing2=0.01",
      circuit.source, fmt::join(lacking, ", no "));
}

// The size of a label's or a block's gate is known only from the circuit.
void require_sizes_fit(const Circuit& circuit, const NamedGate& gate, const Noise& noise) {
  bool is_named = false;
  for (const NoiseRule& rule : noise.rules) {
    if (!rule.names_gate(gate)) continue;
    if (rule.is_for_size(gate.qubits.size())) return;
    is_named = true;
  }
  if (!is_named) return;
  reject(
      "{}: the noise model names {}, which acts on {} here, but its noise for that name is for another "
      "number",
      circuit.source, quote(gate.exact_name), counted(gate.qubits.size(), "qubit"));
}

// A rule that names gates is about a circuit's own, and not those that qnag makes up.
void require_real_gate(const Circuit& circuit, const NamedGate& gate, const Noise& noise) {
  const auto is_standard = [](const std::string& name) {
    return standard_gate_qubits(standard_name(name)) > 0;
  };
  const auto could_land = [&](const NoiseRule& rule) {
    return std::ranges::any_of(rule.names, is_standard) && !rule.leaves_out(gate);
  };
  if (!contains(gate.within, kExactEvolution) || std::ranges::none_of(noise.rules, could_land)) return;
  reject(
      "{}: an exact evolution of terms that do not commute has no gates for noise to follow; write it as a "
      "product formula, as Qiskit's circuit.decompose() does",
      circuit.source);
}

// What in a circuit can take noise.
struct Targets {
  std::vector<NamedGate> gates;
  std::vector<NamedGate> events;
  std::set<int> misread;  // if the model has a readout error for them
  std::set<int> delayed;
};

Targets targets_of(const Circuit& circuit, const Noise& noise, FinalMeasurements final) {
  Targets targets;
  if (noise.on_gates()) targets.gates = place_noise(circuit, noise).gates;
  const auto measure = [&](int qubit) {
    targets.events.push_back(NamedGate::of_event("measure", qubit));
    targets.misread.insert(qubit);
  };
  const std::vector<bool> is_final = final_measurements(circuit);
  for (std::size_t i = 0; i < is_final.size(); ++i) {
    const Event& event = circuit.events[i];
    const int qubit = event.qubits.front();
    if (event.kind == Event::Kind::measure && (!is_final[i] || final == FinalMeasurements::made))
      measure(qubit);
    if (event.kind == Event::Kind::reset || event.kind == Event::Kind::first_reset)
      targets.events.push_back(NamedGate::of_event("reset", qubit));
    if (event.kind != Event::Kind::delay) continue;
    targets.events.push_back(NamedGate::of_event("delay", qubit));
    targets.delayed.insert(qubit);
  }
  const bool measures_all =
      std::ranges::none_of(circuit.events, [](const Event& event) { return event.bit >= 0; });
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
    if (final == FinalMeasurements::made && measures_all) measure(qubit);
    if (final == FinalMeasurements::ignored && noise.misreads_values) targets.misread.insert(qubit);
  }
  return targets;
}

bool acts(const NoiseRule& rule, const Targets& targets, const Noise& noise) {
  const auto acts_on = [&](const NamedGate& gate, bool must_be_named) {
    return rule.covers(gate, must_be_named) &&
           (rule.channels[gate.qubits.size() - 1] ||
            std::ranges::any_of(gate.qubits, [&](int qubit) { return noise.of(qubit).relaxation.any(); }));
  };
  return std::ranges::any_of(targets.gates, [&](const NamedGate& gate) { return acts_on(gate, false); }) ||
         std::ranges::any_of(targets.events, [&](const NamedGate& event) { return acts_on(event, true); });
}

bool touches(const Noise& noise, const Targets& targets) {
  return std::ranges::any_of(targets.misread,
                             [&](int qubit) { return noise.of(qubit).readout_error.any(); }) ||
         std::ranges::any_of(targets.delayed, [&](int qubit) { return noise.of(qubit).relaxation.any(); }) ||
         std::ranges::any_of(noise.rules, [&](const NoiseRule& rule) { return acts(rule, targets, noise); });
}

// As "ct" is T with a control.
bool is_known_name(std::string_view name) {
  if (name == "unitary" || is_event_name(name) || standard_gate_qubits(standard_name(name)) > 0) return true;
  return name.starts_with('c') && standard_gate_qubits(name.substr(1)) == 1;
}

void warn_of_unknown_names(const Noise& noise, const Targets& targets, std::vector<std::string>& warnings) {
  std::set<std::string> unknown;
  for (const NoiseRule& rule : noise.rules) {
    for (const auto* names : {&rule.names, &rule.except_names}) {
      for (const std::string& name : *names) {
        if (!rule.has_exact_names && !is_known_name(name) && !contains(noise.device_gates, name))
          unknown.insert(name);
      }
    }
  }
  for (const NamedGate& gate : targets.gates) {
    unknown.erase(gate.name);
    for (const std::string& block : gate.within) unknown.erase(block);
  }
  if (unknown.empty()) return;
  warnings.push_back(
      fmt::format("the noise model names {}, but no standard gate and nothing in this circuit is called so",
                  quote_list({unknown.begin(), unknown.end()}, kMaxNamed)));
}

void warn_of_reversed_pair(const Noise& noise, const Targets& targets, std::vector<std::string>& warnings) {
  for (const NoiseRule& rule : noise.rules) {
    if (rule.qubits.empty() || acts(rule, targets, noise)) continue;
    for (const NamedGate& gate : targets.gates) {
      NamedGate reversed = gate;
      reversed.qubits = {gate.qubits.back(), gate.qubits.front()};
      const auto lists_gate = [&](const NoiseRule& other) {
        return !other.qubits.empty() && other.covers(gate, false);
      };
      if (gate.qubits.size() == 1 || !rule.covers(reversed, false) ||
          std::ranges::any_of(noise.rules, lists_gate))
        continue;
      warnings.push_back(
          fmt::format("the noise model has a rule for {} {}, in that order, but this circuit has it only {}",
                      quote(gate.name), on_qubits(reversed.qubits), on_qubits(gate.qubits)));
      return;
    }
  }
}

bool lands_in_exact_evolution(const Noise& noise, const Targets& targets) {
  return std::ranges::any_of(targets.gates, [&](const NamedGate& gate) {
    return contains(gate.within, kExactEvolution) &&
           std::ranges::any_of(noise.rules, [&](const NoiseRule& rule) { return rule.covers(gate, false); });
  });
}

std::string why_untouched(const Noise& noise, const Targets& targets, FinalMeasurements final) {
  if (noise.misreads() && !noise.misreads_values && final == FinalMeasurements::ignored)
    return "; its readout errors change only samples, unless readout_in_values is set";
  std::set<std::string> names;
  for (const NamedGate& gate : targets.gates) names.insert(gate.exact_name);
  if (names.empty()) return "; check which qubits and gates it is for";
  return fmt::format("; check its names and qubits against the circuit's gates, which are {}",
                     quote_list({names.begin(), names.end()}, kMaxNamed));
}

}  // namespace

void require_noise_fits(const Circuit& circuit, std::span<const NamedGate> gates, const Noise& noise) {
  if (noise.is_as_written) return;
  for (const NamedGate& gate : gates) require_real_gate(circuit, gate, noise);
  if (!noise.device_gates.empty()) require_on_device(circuit, gates, noise);
  for (const NamedGate& gate : gates) require_sizes_fit(circuit, gate, noise);
}

std::vector<std::string> noise_warnings(const Circuit& circuit, const Noise& noise, FinalMeasurements final) {
  if (!noise.any() || noise.is_as_written) return {};
  const Targets targets = targets_of(circuit, noise, final);
  require_noise_fits(circuit, targets.gates, noise);
  std::vector<std::string> warnings;
  if (!touches(noise, targets))
    warnings.push_back("the noise model touches nothing in this circuit, so the result is noiseless" +
                       why_untouched(noise, targets, final));
  if (lands_in_exact_evolution(noise, targets))
    warnings.emplace_back(
        "noise follows each of the many gates that make an exact evolution; a device would run a "
        "product formula, as Qiskit's circuit.decompose() writes it");
  warn_of_unknown_names(noise, targets, warnings);
  if (!noise.device_gates.empty()) return warnings;
  warn_of_reversed_pair(noise, targets, warnings);
  if (noise.relaxes() && targets.delayed.empty() && std::ranges::none_of(noise.rules, &NoiseRule::takes_time))
    warnings.emplace_back(
        "the noise model's T1 and T2 do nothing, since no gate has a duration and the circuit has no delay");
  return warnings;
}

}  // namespace qnag
