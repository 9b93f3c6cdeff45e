#pragma once

#include <span>

#include "qnag/methods/state_vector/evaluator.h"

namespace qnag::test {

/// The state vector itself, with its choices open, on one readout.
class Expectation {
 public:
  Expectation(const Circuit& circuit, const PauliSum& observable, const CompileOptions& options = {})
      : compiled_(compile(circuit, {&observable, 1}, options)), evaluator_(compiled_) {}
  Expectation(const Expectation&) = delete;

  double value(std::span<const double> parameters) { return evaluate_point(evaluator_, parameters, {}); }
  double value_and_gradient(std::span<const double> parameters, std::span<double> gradient) {
    return evaluate_point(evaluator_, parameters, gradient);
  }

 private:
  CompiledCircuit compiled_;
  Evaluator evaluator_;
};

}  // namespace qnag::test
