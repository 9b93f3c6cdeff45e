#include "qnag/simulate/simulation.h"

#include <mutex>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

struct NarrowTask {
  CircuitTask task;
  bool lacks_shot_noise = false;
};

NarrowTask task_for(const Circuit& circuit, std::span<const Observable> readouts,
                    const SimulatorOptions& simulator, const Usage& usage,
                    std::span<const Output> outputs = {},
                    RandomIdleQubits random_idle = RandomIdleQubits::averaged) {
  if (usage.row_inputs > circuit.inputs.size())
    reject("{} inputs are to vary by row, but the circuit has {}", usage.row_inputs, circuit.inputs.size());
  for (const Observable& readout : readouts) require_within(readout, circuit);
  for (const Output& readout : outputs) require_within(readout, circuit);
  const auto task_of = [&](Circuit form) {
    CircuitTask task{
        std::move(form),
        Expectations{{readouts.begin(), readouts.end()}, usage, {outputs.begin(), outputs.end()}},
        readout_errors_of(simulator.noise, circuit.qubits), simulator.precision, simulator.device};
    auto& wanted = std::get<Expectations>(task.measurement);
    const bool lacks_shot_noise =
        narrow_to_readouts(task.circuit, wanted.readouts, wanted.outputs, task.readout_errors, random_idle);
    if (simulator.device != "cpu") task.circuit = as_gates(std::move(task.circuit));
    return NarrowTask{std::move(task), lacks_shot_noise};
  };
  Circuit noisy = add_noise(circuit, simulator.noise, FinalMeasurements::ignored);
  if (is_static(noisy)) return task_of(std::move(noisy));
  NarrowTask mixed = task_of(with_channels(noisy));
  std::optional<Circuit> gates = deferred(noisy);
  if (!gates) return mixed;
  NarrowTask pure = task_of(std::move(*gates));
  return is_better(find_method(pure.task, simulator.method), find_method(mixed.task, simulator.method))
             ? pure
             : mixed;
}

}  // namespace

// The job again, with the idle qubits that add shot noise. It is compiled when shots are first asked for.
class Simulation::ForShots {
 public:
  ForShots(Circuit circuit, std::span<const Observable> readouts, SimulatorOptions simulator,
           const Usage& usage)
      : circuit_(std::move(circuit)),
        readouts_(readouts.begin(), readouts.end()),
        simulator_(std::move(simulator)),
        usage_{usage.row_inputs, usage.rows, false} {}

  Compiled compiled() {
    const std::scoped_lock lock(mutex_);
    if (!program_) {
      task_ = task_for(circuit_, readouts_, simulator_, usage_, {}, RandomIdleQubits::kept).task;
      // A state vector doubles for each of these qubits, which cost other methods next to nothing.
      const bool fits = find_method(task_, simulator_.method).method != nullptr;
      program_ =
          choose_method(task_, fits ? simulator_.method : SimulatorOptions().method).method->compile(task_);
    }
    return {task_, *program_};
  }

 private:
  Circuit circuit_;
  std::vector<Observable> readouts_;
  SimulatorOptions simulator_;
  Usage usage_;
  std::mutex mutex_;
  CircuitTask task_;
  std::unique_ptr<const Program> program_;
};

Simulation::Simulation(const Circuit& circuit, std::span<const Observable> readouts,
                       const SimulatorOptions& simulator, const Usage& usage, std::span<const Output> outputs)
    : written_qubits_(circuit.qubits) {
  NarrowTask narrow = task_for(circuit, readouts, simulator, usage, outputs);
  task_ = std::make_unique<const CircuitTask>(std::move(narrow.task));
  choice_ = choose_method(*task_, simulator.method);
  program_ = choice_.method->compile(*task_);
  choice_.cost = program_->refine(choice_.cost);
  if (narrow.lacks_shot_noise) for_shots_ = std::make_shared<ForShots>(circuit, readouts, simulator, usage);
}

Choice Simulation::assess(const Circuit& circuit, std::span<const Observable> readouts,
                          const SimulatorOptions& simulator, const Usage& usage) {
  return choose_method(task_for(circuit, readouts, simulator, usage).task, simulator.method);
}

bool Simulation::is_possible(const Circuit& circuit, std::span<const Observable> readouts,
                             const SimulatorOptions& simulator) {
  return find_method(task_for(circuit, readouts, simulator, {}).task, simulator.method).method != nullptr;
}

std::string Simulation::explain() const {
  const std::string cone =
      qubits() < written_qubits_ ? fmt::format(", the light cone within {}", written_qubits_) : "";
  return fmt::format("Method {} on {}{}; memory up to {}\n{}", method(), counted(qubits(), "qubit"), cone,
                     format_bytes(cost().bytes), program_->explain());
}

std::unique_ptr<BlockEvaluator> Simulation::evaluator() const {
  if (auto own = program_->evaluator()) return own;
  if (!cost().is_exact) return sampled_evaluator();
  return std::make_unique<SampledEvaluator>(*task_, *program_);  // with no shots, which means infinitely many
}

Estimator Simulation::estimator() const {
  const auto [task, program] = for_shots();
  return {task, program};
}

std::unique_ptr<SampledEvaluator> Simulation::sampled_evaluator() const {
  const auto [task, program] = for_shots();
  return std::make_unique<SampledEvaluator>(task, program);
}

Simulation::Compiled Simulation::for_shots() const {
  return for_shots_ ? for_shots_->compiled() : Compiled{*task_, *program_};
}

}  // namespace qnag
