#include "qnag/methods/task.h"

#include <algorithm>
#include <cmath>

#include "qnag/lowering/dynamic.h"

namespace qnag {
namespace {

constexpr double kForwardShare = 0.3;
constexpr Rate kOutputAmplitude{"an amplitude of an output", 10};

}  // namespace

std::size_t Values::width(int circuit_qubits) const {
  std::size_t count = readouts.size();
  for (const Output& output : outputs) count += output.width(circuit_qubits);
  return count;
}

double CircuitTask::terms() const {
  double count = 0;
  for (const Observable& readout : readouts()) count += static_cast<double>(readout.terms.size());
  return count;
}

double CircuitTask::letters() const {
  double count = 0;
  for (const Observable& readout : readouts()) {
    for (const PauliTerm& term : readout.terms) count += static_cast<double>(term.pauli.factors.size());
  }
  return count;
}

std::vector<PauliSum> misread_readouts(const CircuitTask& task) {
  std::vector<PauliSum> readouts;
  for (const Observable& readout : task.values()->readouts)
    readouts.push_back(task.readout_errors.any() ? pack(as_misread(readout, task.readout_errors))
                                                 : pack(readout));
  return readouts;
}

// A circuit with nothing to vary is run once, and only forward. One with inputs may be run once or thousands
// of times, and counting on twenty runs is seldom far wrong for either. A wide one is nearly always trained.
double job_cycles(const CircuitTask& task, const Cost& cost) {
  constexpr int kMaxNarrowQubits = 26;
  const Values* const wanted = task.values();
  if (task.circuit.inputs.empty())
    return cost.setup_cycles + (wanted != nullptr ? kForwardShare : 1) * cost.cycles;
  const double calls = task.circuit.qubits <= kMaxNarrowQubits ? 20 : 200;
  const double rows = wanted != nullptr ? static_cast<double>(wanted->usage.rows) : 1;
  return cost.setup_cycles + calls * rows * cost.cycles;
}

double share_of_gradient(const CircuitTask& task) { return task.samples() != nullptr ? kForwardShare : 1; }

void add_cost_of_outputs(const CircuitTask& task, double amplitudes, Cost& cost) {
  for (const Output& output : task.values()->outputs) {
    const double whole = output.needs_whole_state() ? std::ldexp(1, task.circuit.qubits) : 0;
    cost.add(kOutputAmplitude, amplitudes + whole * static_cast<double>(output.qubits.size()));
    cost.bytes += 32 * whole + sizeof(double) * static_cast<double>(output.width(task.circuit.qubits));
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
