#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "qnag/simulate/choose_method.h"
#include "qnag/simulate/options.h"
#include "qnag/simulate/sampled_evaluator.h"

namespace qnag {

/// The one door to expectation values: a circuit of any width and its readouts, cut down to their light cone
/// and compiled by the chosen method. It is immutable, and each thread makes its own evaluator, which must
/// not outlive it.
class Simulation {
 public:
  Simulation(const Circuit& circuit, std::span<const Observable> readouts, const SimulatorOptions& simulator,
             const Usage& usage = {}, std::span<const Output> outputs = {});

  /// Without compiling. It throws as the constructor would.
  static Choice assess(const Circuit& circuit, std::span<const Observable> readouts,
                       const SimulatorOptions& simulator, const Usage& usage = {});

  static bool is_possible(const Circuit& circuit, std::span<const Observable> readouts,
                          const SimulatorOptions& simulator);

  [[nodiscard]] std::string_view method() const { return choice_.method->name; }
  [[nodiscard]] const Cost& cost() const { return choice_.cost; }

  /// How many qubits the light cone has.
  [[nodiscard]] int qubits() const { return task_->circuit.qubits; }

  /// The method, its plan and its memory, for people.
  [[nodiscard]] std::string explain() const;

  /// Exact values and gradients. Where the cost is not exact, its calls throw.
  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const;

  /// Estimates from shots, for one point or for blocks of rows.
  [[nodiscard]] Estimator estimator() const;
  [[nodiscard]] std::unique_ptr<SampledEvaluator> sampled_evaluator() const;

 private:
  class ForShots;
  struct Compiled {
    const CircuitTask& task;
    const Program& program;
  };
  [[nodiscard]] Compiled for_shots() const;

  int written_qubits_;
  std::unique_ptr<const CircuitTask> task_;
  Choice choice_;
  std::unique_ptr<const Program> program_;
  std::shared_ptr<ForShots> for_shots_;  // only if shots need qubits that the exact value does not
};

}  // namespace qnag
