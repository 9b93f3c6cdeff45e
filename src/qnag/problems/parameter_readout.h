#pragma once

#include <cstdint>
#include <span>

#include "qnag/simulate/simulation.h"

namespace qnag {

/// Shows a point on qubits. Each number x turns its qubit by RY(2 asin sqrt(clip(x, 0, 1))), and the readout
/// is P(0...0) - P(1...1). It only displays the point: no optimizer sees it.
class ParameterReadout {
 public:
  /// Each qubit takes the next `per_qubit` numbers.
  ParameterReadout(std::size_t per_qubit, const SimulatorOptions& simulator);

  struct Reading {
    double exact = 0;
    double sampled = 0;
  };
  Reading read(std::span<const double> point, std::uint64_t shots, Random& random);

 private:
  std::size_t per_qubit_;
  Simulation one_qubit_;  // nothing entangles them, so the qubits are simulated one by one
  std::unique_ptr<BlockEvaluator> evaluator_;
};

}  // namespace qnag
