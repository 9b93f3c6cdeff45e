#include "qnag/methods/task.h"

#include <algorithm>
#include <cmath>

#include "qnag/lowering/dynamic.h"

namespace qnag {

std::size_t Values::width(int circuit_qubits) const {
  std::size_t count = readouts.size();
  for (const Output& output : outputs) count += output.width(circuit_qubits);
  return count;
}

double CircuitTask::terms() const {
  double count = 0;
  if (const Values* const own = values()) {
    for (const Observable& readout : own->readouts) count += static_cast<double>(readout.terms.size());
  }
  return count;
}

std::vector<PauliSum> misread_readouts(const CircuitTask& task) {
  std::vector<PauliSum> readouts;
  for (const Observable& readout : task.values()->readouts)
    readouts.push_back(pack(as_misread(readout, task.readout_errors)));
  return readouts;
}

// Gates with no angle on one or two qubits go into the frame, and cost nothing. `least` is the fixed cost of
// a gate, which rows share.
double whole_state_cycles(const CircuitTask& task, int bits) {
  const auto is_simulated = [](const Operation& each) {
    return each.width() > 2 || !each.all_angles().empty();
  };
  const double work =
      1 + task.terms() + static_cast<double>(std::ranges::count_if(task.circuit.operations, is_simulated));
  const double amplitudes = std::ldexp(1, bits);
  const Values* const wanted = task.values();
  const double least = wanted == nullptr ? 0 : wanted->usage.rows > 1 ? 5 : 30 + std::min(amplitudes, 128.0);
  return work * (least + amplitudes / 10);
}

void add_cost_of_outputs(const CircuitTask& task, double amplitudes, double& cycles, double& bytes) {
  for (const Output& output : task.values()->outputs) {
    const double whole = output.needs_whole_state() ? std::ldexp(1, task.circuit.qubits) : 0;
    cycles += 10 * (amplitudes + whole * static_cast<double>(output.qubits.size()));
    bytes += 32 * whole + sizeof(double) * static_cast<double>(output.width(task.circuit.qubits));
  }
}

std::optional<std::string> why_not_pure(const Circuit& circuit) {
  if (has_other_noise(circuit)) return "cannot hold noise on gates";
  if (circuit.has_noise() || !is_static(circuit))
    return "cannot follow these resets or mid-circuit measurements";
  return std::nullopt;
}

std::optional<std::string> why_not_pure(const CircuitTask& task) {
  const Values* const wanted = task.values();
  if (auto reason = why_not_pure(task.circuit); reason || wanted == nullptr) return reason;
  if (wanted->has(Output::Kind::paulis)) return "has no density matrix of so many qubits";
  if (are_too_many_as_misread(wanted->readouts, task.readout_errors) ||
      (task.readout_errors.any() && wanted->has(Output::Kind::probabilities)))
    return "cannot apply these readout errors";
  return std::nullopt;
}

}  // namespace qnag
