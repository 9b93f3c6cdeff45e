#include "qnag/circuit/noise.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/lists.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

struct Rates {
  double depolarizing = 0;
  double depolarizing2 = 0;
  double damping = 0;
  double readout = 0;
  double as_written = 0;
  std::vector<std::string> except;
};

Rates read_rates(std::string_view text) {
  Rates rates;
  const std::map<std::string_view, double*> by_kind = {{"depolarizing", &rates.depolarizing},
                                                       {"depolarizing2", &rates.depolarizing2},
                                                       {"damping", &rates.damping},
                                                       {"readout", &rates.readout},
                                                       {"as_written", &rates.as_written}};
  std::set<std::string_view> seen;
  for (const std::string_view part : split(text, ',')) {
    const auto sides = split(part, '=');
    const std::string_view kind = sides.front();
    if (sides.size() != 2 || (kind != "except" && !by_kind.contains(kind)) || !seen.insert(kind).second) {
      reject(
          "noise has {}, but takes each of depolarizing=P, depolarizing2=P, damping=P, readout=P and "
          "except=GATE+GATE at most once",
          quote(part));
    }
    if (kind == "except") {
      for (const std::string_view name : split(sides[1], '+')) rates.except.push_back(fold_case(name));
      continue;
    }
    const double rate = *by_kind.at(kind) = parse_number(sides[1]).value_or(-1);
    if (rate < 0 || rate > 1)
      reject("the noise {} is {}, but must be a probability from 0 to 1", kind, quote(sides[1]));
  }
  return rates;
}

}  // namespace

void NoiseRule::set_channel(const Channel& channel) {
  if (channel.qubits == 1) channels[0] = std::make_shared<const Channel>(channel);
  channels[1] =
      std::make_shared<const Channel>(channel.qubits == 1 ? side_by_side(channel, channel) : channel);
}

bool NoiseRule::names_gate(const NamedGate& gate) const {
  return contains(names, has_exact_names ? gate.exact_name : gate.name);
}

bool NoiseRule::leaves_out(const NamedGate& gate) const {
  const auto is_left_out = [&](const std::string& name) { return contains(except_names, name); };
  return is_left_out(gate.name) || std::ranges::any_of(gate.within, is_left_out) ||
         contains(except_qubits, gate.qubits);
}

bool NoiseRule::covers(const NamedGate& gate, bool must_be_named) const {
  return (qubits.empty() || contains(qubits, gate.qubits)) &&
         (names.empty() ? !must_be_named : names_gate(gate)) && !leaves_out(gate) &&
         is_for_size(gate.qubits.size());
}

const QubitNoise& Noise::of(int qubit) const {
  const auto own = qubits.find(qubit);
  return own == qubits.end() ? usual_qubit : own->second;
}

bool Noise::relaxes() const {
  return usual_qubit.relaxation.any() ||
         std::ranges::any_of(qubits, [](const auto& entry) { return entry.second.relaxation.any(); });
}

bool Noise::misreads() const {
  return usual_qubit.readout_error.any() ||
         std::ranges::any_of(qubits, [](const auto& entry) { return entry.second.readout_error.any(); });
}

Noise parse_rates(std::string_view text) {
  if (trim(text).empty()) return {};
  const Rates rates = read_rates(text);
  Noise noise{fmt::format("depolarizing={},depolarizing2={},damping={},readout={}{}{}", rates.depolarizing,
                          rates.depolarizing2, rates.damping, rates.readout,
                          rates.except.empty() ? "" : ",except=", fmt::join(rates.except, "+"))};
  noise.is_as_written = rates.as_written > 0;
  if (noise.is_as_written) noise.text += ",as_written=1";
  noise.usual_qubit.readout_error = {rates.readout, rates.readout};
  const auto new_rule = [&]() -> NoiseRule& {
    return noise.rules.emplace_back(NoiseRule{.except_names = rates.except});
  };
  if (rates.depolarizing > 0)
    new_rule().channels[0] = std::make_shared<const Channel>(depolarizing(rates.depolarizing, 1));
  if (rates.depolarizing2 > 0) new_rule().set_channel(depolarizing(rates.depolarizing2, 2));
  if (rates.damping > 0) new_rule().set_channel(amplitude_damping(rates.damping));
  return noise;
}

}  // namespace qnag
