#include "qnag/simulate/simulation.h"

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

CircuitTask task_for(const Circuit& circuit, std::span<const Observable> readouts, const Hardware& hardware,
                     const Usage& usage, std::span<const StateReadout> state_readouts = {}) {
  if (usage.row_inputs > circuit.inputs.size())
    reject("{} inputs are to vary by row, but the circuit has {}", usage.row_inputs, circuit.inputs.size());
  for (const Observable& readout : readouts) require_within(readout, circuit);
  for (const StateReadout& readout : state_readouts) require_within(readout, circuit);
  const auto task_of = [&](Circuit form) {
    CircuitTask task{
        std::move(form),
        Expectations{
            {readouts.begin(), readouts.end()}, usage, {state_readouts.begin(), state_readouts.end()}},
        misreadings_of(hardware.noise, circuit.qubits), hardware.precision, hardware.device};
    auto& wanted = std::get<Expectations>(task.measurement);
    narrow_to_readouts(task.circuit, wanted.readouts, wanted.state_readouts, task.misreadings);
    if (hardware.device != "cpu") task.circuit = as_gates(std::move(task.circuit));
    return task;
  };
  Circuit noisy = add_noise(circuit, hardware.noise, FinalMeasurements::ignored);
  if (is_static(noisy)) return task_of(std::move(noisy));
  CircuitTask mixed = task_of(with_channels(noisy));
  std::optional<Circuit> gates = deferred(noisy);
  if (!gates) return mixed;
  CircuitTask pure = task_of(std::move(*gates));
  return is_better(find_method(pure, hardware.method), find_method(mixed, hardware.method)) ? pure : mixed;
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
