#include "qnag/simulate/simulation.h"

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

CircuitTask task_for(const Circuit& circuit, std::span<const Observable> readouts, const Hardware& hardware,
                     const Usage& usage, std::span<const StateReadout> state_readouts = {}) {
  require_static(circuit);
  if (usage.row_inputs > circuit.inputs.size())
    reject("{} inputs are to vary by row, but the circuit has {}", usage.row_inputs, circuit.inputs.size());
  for (const Observable& readout : readouts) require_within(readout, circuit);
  for (const StateReadout& readout : state_readouts) require_within(readout, circuit);
  CircuitTask task{
      add_gate_noise(circuit, hardware.noise),
      Expectations{{readouts.begin(), readouts.end()}, usage, {state_readouts.begin(), state_readouts.end()}},
      hardware.noise.readout, hardware.precision, hardware.device};
  auto& wanted = std::get<Expectations>(task.measurement);
  narrow_to_readouts(task.circuit, wanted.readouts, wanted.state_readouts, task.readout_error);
  if (hardware.device != "cpu") task.circuit = as_gates(std::move(task.circuit));
  return task;
}

}  // namespace

Simulation::Simulation(const Circuit& circuit, std::span<const Observable> readouts, const Hardware& hardware,
                       const Usage& usage, std::span<const StateReadout> state_readouts)
    : written_qubits_(circuit.qubits),
      task_(
          std::make_unique<const CircuitTask>(task_for(circuit, readouts, hardware, usage, state_readouts))),
      choice_(choose_method(*task_, hardware.method)),
      program_(choice_.method->compile(*task_)) {
  choice_.cost = program_->refine(choice_.cost);
}

Choice Simulation::assess(const Circuit& circuit, std::span<const Observable> readouts,
                          const Hardware& hardware, const Usage& usage) {
  return choose_method(task_for(circuit, readouts, hardware, usage), hardware.method);
}

bool Simulation::is_possible(const Circuit& circuit, std::span<const Observable> readouts,
                             const Hardware& hardware) {
  return find_method(task_for(circuit, readouts, hardware, {}), hardware.method).method != nullptr;
}

std::string Simulation::explain() const {
  const std::string cone =
      qubits() < written_qubits_ ? fmt::format(", the light cone within {}", written_qubits_) : "";
  return fmt::format("Method {} on {}{}; memory up to {}\n{}", method(), counted(qubits(), "qubit"), cone,
                     format_bytes(cost().bytes), program_->explain());
}

std::unique_ptr<BlockEvaluator> Simulation::evaluator() const {
  if (auto own = program_->evaluator()) return own;
  return sampled_evaluator();  // with no shots, which means infinitely many
}

std::unique_ptr<SampledEvaluator> Simulation::sampled_evaluator() const {
  return std::make_unique<SampledEvaluator>(*task_, *program_);
}

}  // namespace qnag
