#pragma once

#include <span>
#include <vector>

#include "qnag/simulate/simulation.h"

namespace qnag {

/// A circuit's readouts for many rows, on all threads. Matrices are stored row by row. Its values are
/// exact, so it refuses a circuit that only shots can run.
class Batch {
 public:
  /// A row's values are those of the readouts, and then those of the outputs.
  Batch(const Circuit& circuit, std::span<const Observable> readouts, const SimulatorOptions& simulator,
        const Usage& usage, std::span<const Output> outputs = {});

  struct Results {
    Vector readouts;
    Vector input_gradients;     ///< these two only with cotangents
    Vector parameter_gradient;  ///< summed over the rows
  };

  /// With a cotangent for each row and readout, it also gives the vector-Jacobian product.
  Results run(std::size_t rows, std::span<const double> inputs, std::span<const double> parameters,
              std::span<const double> cotangents = {}, std::span<const CallArray> arrays = {});

  [[nodiscard]] const Simulation& simulation() const { return simulation_; }

 private:
  Simulation simulation_;
  std::size_t row_inputs_;
  std::size_t readouts_;
  std::size_t width_;
  std::size_t arrays_;
  std::vector<std::unique_ptr<BlockEvaluator>> evaluators_;
};

}  // namespace qnag
