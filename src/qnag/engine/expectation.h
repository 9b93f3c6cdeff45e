#pragma once

#include <memory>
#include <span>

#include "qnag/engine/evaluator.h"

namespace qnag {

/// <psi|observable|psi> as a function of all the circuit's inputs, with its exact gradient.
class Expectation {
 public:
  Expectation(const Circuit& circuit, const Observable& observable, const CompileOptions& options = {})
      : compiled_(std::make_shared<const CompiledCircuit>(compile(circuit, {&observable, 1}, options))),
        evaluator_(*compiled_) {}

  /// Another evaluator of a circuit with one readout, for another thread.
  explicit Expectation(std::shared_ptr<const CompiledCircuit> compiled)
      : compiled_(std::move(compiled)), evaluator_(*compiled_) {}

  [[nodiscard]] const std::shared_ptr<const CompiledCircuit>& compiled() const { return compiled_; }

  double value(std::span<const double> parameters) {
    evaluator_.set_parameters(parameters);
    evaluator_.evaluate(1);
    return *evaluator_.readouts();
  }

  double value_and_gradient(std::span<const double> parameters, std::span<double> gradient) {
    evaluator_.set_parameters(parameters);
    evaluator_.differentiate(1, [this](std::size_t, std::size_t) { *evaluator_.cotangents() = 1; });
    std::ranges::fill(gradient, 0);
    evaluator_.take_parameter_gradient(gradient);
    return *evaluator_.readouts();
  }

 private:
  std::shared_ptr<const CompiledCircuit> compiled_;
  Evaluator evaluator_;
};

}  // namespace qnag
