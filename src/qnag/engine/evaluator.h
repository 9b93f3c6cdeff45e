#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/base/vectors.h"
#include "qnag/engine/compile.h"
#include "qnag/engine/workspace.h"

namespace qnag {

/// Runs a compiled circuit on blocks of rows: inputs to readouts, and back by the vector-Jacobian product.
/// It owns the block's matrices, in which entry i of row r is at [i * kBlockRows + r]. Each thread needs
/// its own, and the compiled circuit must outlive it.
class Evaluator {
 public:
  /// Called once the readouts of rows [first, first + count) are known, to set those rows' cotangents.
  using SetCotangents = std::function<void(std::size_t first, std::size_t count)>;

  explicit Evaluator(const CompiledCircuit& compiled);

  void set_parameters(std::span<const double> parameters);

  [[nodiscard]] double* inputs() { return sources_.data(); }
  [[nodiscard]] const double* readouts() const { return readouts_.data(); }
  [[nodiscard]] double* cotangents() { return cotangents_.data(); }
  [[nodiscard]] const double* input_gradients() const { return source_gradients_.data(); }

  /// The readouts of the block's first `rows` rows.
  void evaluate(std::size_t rows);

  /// Also the gradient of the sum of cotangent * readout: by each row's inputs, and by the parameters.
  void differentiate(std::size_t rows, const SetCotangents& set_cotangents);

  /// Adds to `gradient` that of the parameters, summed over all rows since the last call.
  void take_parameter_gradient(std::span<double> gradient);

 private:
  void begin_block(std::size_t rows);
  LaneRows lane_rows(std::size_t first);
  void simulate_state(std::size_t row);
  void measure_state(std::size_t row);
  void differentiate_state(std::size_t row, const SetCotangents& set_cotangents);
  void differentiate_tape(std::size_t rows);

  const CompiledCircuit* compiled_;
  const Kernels* kernels_;
  std::size_t lanes_;
  Workspace workspace_;
  Buffer psi_;
  Buffer lambda_;
  Vector sources_;
  Vector source_gradients_;
  Vector readouts_;
  Vector cotangents_;
  Vector base_angles_;
  Vector angle_gradients_;
  Vector row_angle_gradients_;
  Vector tape_parameter_gradient_;
  Vector by_angle_;    // one row's angles, then their gradients
  Vector by_readout_;  // one row's readouts, then their cotangents
};

}  // namespace qnag
