#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/methods/state_vector/compile.h"
#include "qnag/methods/state_vector/transforms/transforms.h"
#include "qnag/methods/state_vector/workspace.h"

namespace qnag {

/// Exact values and adjoint gradients. The compiled circuit must outlive it.
class Evaluator final : public BlockEvaluator {
 public:
  explicit Evaluator(const CompiledCircuit& compiled);

  void set_parameters(std::span<const double> parameters) override;
  void evaluate(std::size_t rows) override;
  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) override;
  void take_parameter_gradient(std::span<double> gradient) override;

  /// Runs rows that have no readout, and shows their stored states: one at a time, or a row in each lane.
  void for_each_state(std::size_t rows, const std::function<void(const StoredRows&)>& visit);

 private:
  void begin_block(std::size_t rows);
  LaneRows lane_rows(std::size_t first);
  StoredRows stored_rows(std::size_t first, std::size_t count, bool with_lambda);
  void find_angles(std::size_t row);

  /// From |0...0> to the end, and back again.
  void forward(const StoredRows& rows);
  void backward(const StoredRows& rows);
  void run_transform(const TransformStage& stage, const StoredRows& rows, bool is_backward);

  void measure(const StoredRows& rows);
  void differentiate_lanes(const StoredRows& rows, const SetCotangents& set_cotangents);
  void differentiate_state(const StoredRows& rows, const SetCotangents& set_cotangents);

  const CompiledCircuit* compiled_;
  const Kernels* kernels_;
  std::size_t lanes_;
  Workspace workspace_;
  TransformRunner transforms_;
  Buffer psi_;
  Buffer lambda_;
  Vector base_angles_;
  Vector angle_gradients_;
  BlockMatrix row_angle_gradients_;
  Vector tape_parameter_gradient_;
  Vector angles_;      // one row's
  Vector by_angle_;    // one row's gradients
  Vector by_readout_;  // one row's readouts, then their cotangents
};

}  // namespace qnag
