#include "qnag/simulate/simulation.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/lowering/narrow.h"
#include "qnag/simulate/sampled_evaluator.h"
#include "qnag/simulate/term_sampler.h"

namespace qnag {
namespace {

// Made by the first thread that asks. If that throws, the next tries again.
template <class T>
class Lazy {
 public:
  template <class Make>
  T& get(const Make& make) {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_ = make();
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
};

CircuitTask values_task(const Circuit& circuit, Values wanted, const SimulatorOptions& simulator) {
  if (wanted.usage.row_inputs > circuit.inputs.size())
    reject("{} inputs are to vary by row, but the circuit has {}", wanted.usage.row_inputs,
           circuit.inputs.size());
  for (const Observable& readout : wanted.readouts) require_within(readout, circuit);
  for (const Output& output : wanted.outputs) require_within(output, circuit);
  Circuit noisy = add_noise(circuit, simulator.noise, FinalMeasurements::ignored);
  merge_equal_angles(noisy);
  return {is_static(noisy) ? std::move(noisy) : with_channels(noisy), std::move(wanted),
          readout_errors_of(simulator.noise, circuit.qubits), simulator.precision, simulator.device};
}

// Returns whether a qubit that adds shot noise was dropped.
bool narrow(CircuitTask& task, RandomIdleQubits random_idle) {
  auto& wanted = std::get<Values>(task.wanted);
  return narrow_to_readouts(task.circuit, wanted.readouts, wanted.outputs, task.readout_errors, random_idle);
}

struct ShotsTask {
  SharedTask task;
  Choice choice;
  std::shared_ptr<ShotPlan> plan;  // its program is still to be compiled
};

}  // namespace

class Simulation::Tasks {
 public:
  Tasks(const Circuit& circuit, std::span<const Observable> readouts, const SimulatorOptions& simulator,
        const Usage& usage, std::span<const Output> outputs, double memory_bytes)
      : written_qubits(circuit.qubits),
        simulator_(simulator),
        memory_bytes_(memory_bytes),
        written_gates_(static_cast<double>(circuit.operations.size())) {
    const auto wanted = [&] {
      return Values{{readouts.begin(), readouts.end()}, usage, {outputs.begin(), outputs.end()}};
    };
    CircuitTask task = values_task(circuit, wanted(), simulator);
    if (narrow(task, RandomIdleQubits::averaged))
      with_idle_qubits_ = [circuit, wanted = wanted(), simulator] {
        CircuitTask whole = values_task(circuit, wanted, simulator);
        narrow(whole, RandomIdleQubits::kept);
        return whole;
      };
    if (task.circuit.qubits < circuit.qubits && !why_not_pure(task.circuit))
      uncut_ = [circuit, wanted = wanted(), simulator] { return values_task(circuit, wanted, simulator); };
    values = std::make_shared<const CircuitTask>(std::move(task));
  }

  // A light cone may end inside a gate, and so lose a count that the whole circuit conserves.
  const Choice& exact() {
    return exact_.get([&] {
      const MethodSearch search{simulator_.method, memory_bytes_};
      Choice of_cone = find_method(values, search);
      const double on_cone = job_cycles(*values, of_cone.cost);
      const bool is_quick =
          of_cone.cost.cycles < kCheapCycles && on_cone < kCyclesAGateWorthASearch * written_gates_;
      if (!uncut_ || is_quick) return of_cone;
      Choice of_whole = find_method(std::make_shared<const CircuitTask>(uncut_()), search);
      return 2 * job_cycles(*values, of_whole.cost) < on_cone ? of_whole : of_cone;
    });
  }

  const Program& exact_program() {
    if (exact().method == nullptr) refuse_exact();
    return exact_program_.get(exact().compile);
  }

  [[nodiscard]] bool can_have_shots() const {
    return values->values()->outputs.empty() && !values->circuit.has_trained_noise() &&
           can_be_gates(values->circuit) &&
           std::ranges::all_of(values->circuit.operations, [](const Operation& gate) {
             return gate.transform || gate.width() <= kMaxExpandedControls + 1;
           });
  }

  const ShotsTask& shots() {
    return shots_.get([&] {
      CircuitTask task = with_idle_qubits_ ? with_idle_qubits_() : *values;
      SeparateAngles separate = separate_angles(task.circuit);
      auto plan = std::make_shared<ShotPlan>(
          ShotPlan{{}, ExprFunction(separate.graph, separate.angles), shift_rules(separate)});
      task.wanted = Samples{plan->sharing.form_groups(task.values()->readouts, task.circuit.qubits),
                            simulator_.shots > 0 ? simulator_.shots : kDefaultShots};
      task.circuit = std::move(separate.circuit);
      const auto shared = std::make_shared<const CircuitTask>(std::move(task));
      return ShotsTask{shared, find_method(shared, {simulator_.method, memory_bytes_}), std::move(plan)};
    });
  }

  const std::shared_ptr<const ShotPlan>& shot_plan() {
    require_shots();
    return shot_plan_.get([&] {
      const std::shared_ptr<ShotPlan>& plan = shots().plan;
      plan->program = shots().choice.compile();
      plan->sampler = term_samplers(plan->program);
      return plan;
    });
  }

  bool is_sampled() { return simulator_.shots > 0 || exact().method == nullptr; }

  // Shots that no one asked for stand in only where no machine could be exact, so that memory never decides
  // between a value and an estimate, and only if they are quick.
  bool may_estimate_unasked() {
    constexpr double kBytesOfAnyMachine = 0x1p40;
    constexpr double kMaxCycles = 1e12;
    return exact().unmet_bytes > kBytesOfAnyMachine && can_have_shots() &&
           shots().choice.cost.cycles <= kMaxCycles;
  }

  [[noreturn]] void refuse_exact() {
    const bool has_estimate = can_have_shots() && shots().choice.method != nullptr;
    const bool is_named = simulator_.method != SimulatorOptions().method;
    reject("{}{}", why_refused(values, simulator_.method, exact()),
           !has_estimate ? ""
           : is_named    ? ". To keep your method, give shots for an estimate"
                         : ". With no exact value to be had, give shots for an estimate");
  }

  void require_shots() {
    if (shots().choice.method != nullptr) return;
    reject("with shots, {}{}", why_refused(shots().task, simulator_.method, shots().choice),
           exact().method != nullptr ? ". Leave the shots out for the exact value" : "");
  }

  int written_qubits;
  SharedTask values;

 private:
  static constexpr double kCyclesAGateWorthASearch = 3e4;  // a second search takes about a tenth of that

  SimulatorOptions simulator_;
  double memory_bytes_;
  double written_gates_;
  std::function<CircuitTask()> with_idle_qubits_;  // only if shots need qubits that the exact value does not
  std::function<CircuitTask()> uncut_;             // only if the light cone has fewer qubits
  Lazy<Choice> exact_;
  Lazy<Program> exact_program_;
  Lazy<ShotsTask> shots_;
  Lazy<std::shared_ptr<const ShotPlan>> shot_plan_;
};

Simulation::Simulation(const Circuit& circuit, std::span<const Observable> readouts,
                       const SimulatorOptions& simulator, const Usage& usage, std::span<const Output> outputs)
    : tasks_(std::make_shared<Tasks>(circuit, readouts, simulator, usage, outputs, usable_memory_bytes())) {
  if (simulator.shots > 0) {
    tasks_->require_shots();
  } else if (!has_exact_value() && !tasks_->may_estimate_unasked()) {
    tasks_->refuse_exact();
  }
}

bool Simulation::is_possible(const Circuit& circuit, std::span<const Observable> readouts,
                             const SimulatorOptions& simulator, double memory_bytes) {
  Tasks tasks(circuit, readouts, simulator, {}, {}, memory_bytes);
  return tasks.exact().method != nullptr || (simulator.noise.on_gates() && tasks.may_estimate_unasked());
}

const Choice& Simulation::choice() const {
  return tasks_->is_sampled() ? tasks_->shots().choice : tasks_->exact();
}

const Cost& Simulation::cost() const {
  return tasks_->is_sampled() ? tasks_->shot_plan()->program.cost : tasks_->exact_program().cost;
}

// Gates with no angle on one or two qubits count for nothing, and rows share the fixed cost of the others. A
// circuit that is too wide for a whole state runs in parts, which are small. Trained results depend on these
// numbers, so they are never fitted to a machine.
double Simulation::nominal_cycles() const {
  constexpr int kMaxWholeBits = 26;
  constexpr int kBitsOfAPart = 12;
  const CircuitTask& task = *tasks_->values;
  const int bits = qubits() * (why_not_pure(task.circuit) ? 2 : 1);
  const double amplitudes = std::ldexp(1, bits <= kMaxWholeBits ? bits : kBitsOfAPart);
  const auto gates = std::ranges::count_if(task.circuit.operations, [](const Operation& each) {
    return each.width() > 2 || !each.all_angles().empty();
  });
  const double fixed = task.values()->usage.rows > 1 ? 5 : 30 + std::min(amplitudes, 128.0);
  return (1 + task.terms() + static_cast<double>(gates)) * (fixed + amplitudes / 10);
}

int Simulation::qubits() const { return tasks_->values->circuit.qubits; }

std::string Simulation::explain() const {
  const bool is_sampled = tasks_->is_sampled();
  const Program& program = is_sampled ? tasks_->shot_plan()->program : tasks_->exact_program();
  const int held = program.task->circuit.qubits;
  const std::string cone =
      held < tasks_->written_qubits ? fmt::format(", the light cone within {}", tasks_->written_qubits) : "";
  return fmt::format("Method {} on {}{}{}; memory up to {}\n{}", method(), counted(held, "qubit"), cone,
                     is_sampled ? ", by shots" : "", format_bytes(program.cost.bytes),
                     program.explain ? program.explain() : "");
}

bool Simulation::has_exact_value() const { return tasks_->exact().method != nullptr; }

void Simulation::require_exact() const {
  if (!has_exact_value()) tasks_->refuse_exact();
}

std::unique_ptr<BlockEvaluator> Simulation::evaluator() const { return tasks_->exact_program().evaluator(); }

Estimator Simulation::estimator() const { return Estimator(tasks_->shot_plan()); }

std::unique_ptr<BlockEvaluator> Simulation::sampled_evaluator() const {
  const CircuitTask& task = *tasks_->values;
  return std::make_unique<SampledEvaluator>(estimator(), task.circuit.inputs.size(),
                                            task.values()->usage.row_inputs, task.values()->readouts.size());
}

}  // namespace qnag
