#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "qnag/simulate/choose_method.h"
#include "qnag/simulate/estimator.h"
#include "qnag/simulate/options.h"

namespace qnag {

/// The one door to values and their estimates: a circuit of any width and its readouts, cut down to their
/// light cone. Exact values and shots are two tasks, and each has its own method, which compiles it when it
/// is first needed. The main task is shots if the options have some, or if no method is exact. Threads may
/// share a simulation; each makes its own evaluator, which must not outlive it.
class Simulation {
 public:
  /// Throws if no method can run the main task.
  Simulation(const Circuit& circuit, std::span<const Observable> readouts, const SimulatorOptions& simulator,
             const Usage& usage = {}, std::span<const Output> outputs = {});

  /// Whether an exact method fits this memory or, with noise on gates, shots may stand in for one.
  static bool is_possible(const Circuit& circuit, std::span<const Observable> readouts,
                          const SimulatorOptions& simulator, double memory_bytes = usable_memory_bytes());

  /// The method of the main task and its assessed cost, for which nothing is compiled.
  [[nodiscard]] const Choice& choice() const;
  [[nodiscard]] std::string_view method() const { return choice().method->name; }

  /// Of the main task, once it is compiled.
  [[nodiscard]] const Cost& cost() const;

  /// A size of the job, in cycles a row, that no method, device or machine changes. Defaults that change a
  /// result may depend on this, and never on `cost`.
  [[nodiscard]] double nominal_cycles() const;

  /// How many qubits the light cone has.
  [[nodiscard]] int qubits() const;

  /// The main task's method, its plan and its memory, for people.
  [[nodiscard]] std::string explain() const;

  [[nodiscard]] bool has_exact_value() const;

  /// Otherwise it throws, with each method's reason.
  void require_exact() const;

  /// Exact values and gradients.
  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const;

  /// Estimates from shots, for one point or for blocks of rows.
  [[nodiscard]] Estimator estimator() const;
  [[nodiscard]] std::unique_ptr<BlockEvaluator> sampled_evaluator() const;

 private:
  class Tasks;
  std::shared_ptr<Tasks> tasks_;
};

}  // namespace qnag
