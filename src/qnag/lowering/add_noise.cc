#include "qnag/lowering/add_noise.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/decompose.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/lowering/noise_checks.h"
#include "qnag/lowering/place_noise.h"

namespace qnag {
namespace {

class NoiseWriter {
 public:
  NoiseWriter(const Noise& noise, const NoisePlaces& places)
      : noise_(noise),
        places_(places),
        is_disturbed_(places.circuit.qubits),
        is_read_(places.circuit.qubits) {
    for (const NamedGate& gate : places.gates) of_gates_.push_back(noise_of(gate, false));
  }

  void write(const Operation& operation, Circuit& out) {
    keep_operation(operation, out);
    if (!noise_.on_gates()) return;
    const std::int32_t gate = places_.gate_ends[&operation - places_.circuit.operations.data()];
    if (gate != NoisePlaces::kNoGate && of_gates_[gate])
      add(of_gates_[gate], places_.gates[gate].qubits, out);
  }

  void write(const Event& event, bool is_final, FinalMeasurements final, Circuit& out) {
    const int qubit = event.qubits.front();
    switch (event.kind) {
      case Event::Kind::measure:
        if (!is_final || final == FinalMeasurements::made) follow("measure", qubit, out);
        keep_event(event, out);
        out.events.back().readout_error = noise_.of(qubit).readout_error;
        is_read_[qubit] = is_final;
        return;
      case Event::Kind::reset:
        keep_event(event, out);
        return follow("reset", qubit, out);
      case Event::Kind::first_reset:
        if (is_disturbed_[qubit]) add(channel_of(Event::Kind::reset), event.qubits, out);
        return follow("reset", qubit, out);
      case Event::Kind::delay:
        if (is_read_[qubit]) return;
        if (const Relaxation& own = noise_.of(qubit).relaxation; own.any())
          add(std::make_shared<const Channel>(own.over(seconds_of(event, out))), event.qubits, out);
        return follow("delay", qubit, out);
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
  [[nodiscard]] std::shared_ptr<const Channel> noise_of(const NamedGate& gate, bool must_be_named) const {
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

  void follow(const std::string& event, int qubit, Circuit& out) {
    const auto [known, is_new] = of_events_.try_emplace({event, qubit});
    if (is_new) known->second = noise_of(NamedGate::of_event(event, qubit), true);
    if (known->second) add(known->second, {qubit}, out);
  }

  void add(const std::shared_ptr<const Channel>& channel, const FewQubits& qubits, Circuit& out) {
    out.add_channel(channel, qubits);
    for (const int qubit : qubits) is_disturbed_[qubit] = true;
  }

  const Noise& noise_;
  const NoisePlaces& places_;
  std::vector<std::shared_ptr<const Channel>> of_gates_;
  std::map<std::pair<std::string, int>, std::shared_ptr<const Channel>> of_events_;
  std::vector<bool> is_disturbed_;  // by noise, though perhaps by no gate
  std::vector<bool> is_read_;       // for good, so that later noise changes nothing
};

}  // namespace

Circuit add_noise(Circuit circuit, const Noise& noise, FinalMeasurements final) {
  if (!noise.any() && std::ranges::none_of(circuit.events, &Event::is_passive)) return circuit;
  const NoisePlaces places = noise.on_gates() ? place_noise(circuit, noise) : NoisePlaces{std::move(circuit)};
  const Circuit& gates = places.circuit;
  require_noise_fits(gates, places.gates, noise);
  const std::vector<bool> is_final = final_measurements(gates);
  NoiseWriter writer(noise, places);
  return rewrite(
      gates, [&](const Operation& operation, Circuit& out) { writer.write(operation, out); },
      [&](const Event& event, Circuit& out) {
        writer.write(event, is_final[&event - gates.events.data()], final, out);
      });
}

ReadoutErrors readout_errors_of(const Noise& noise, int qubits) {
  ReadoutErrors readout_errors;
  for (int qubit = 0; qubit < qubits && noise.misreads_values; ++qubit)
    readout_errors.set(qubit, noise.of(qubit).readout_error);
  return readout_errors;
}

}  // namespace qnag
