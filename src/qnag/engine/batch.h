#pragma once

#include <span>
#include <vector>

#include "qnag/engine/evaluator.h"

namespace qnag {

/// A circuit's readouts for many rows, on all threads. Matrices are stored row by row.
class Batch {
 public:
  Batch(const Circuit& circuit, std::span<const Observable> readouts, const CompileOptions& options)
      : compiled_(compile(circuit, readouts, options)) {}
  Batch(const Batch&) = delete;

  [[nodiscard]] const CompiledCircuit& compiled() const { return compiled_; }

  struct Results {
    Vector readouts;
    Vector input_gradients;     ///< these two only with cotangents
    Vector parameter_gradient;  ///< summed over the rows
  };

  /// With a cotangent for each row and readout, it also gives the vector-Jacobian product.
  Results run(std::size_t rows, std::span<const double> inputs, std::span<const double> parameters,
              std::span<const double> cotangents = {});

 private:
  CompiledCircuit compiled_;
  std::vector<Evaluator> evaluators_;
};

}  // namespace qnag
