#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/base/team.h"
#include "qnag/base/vectors.h"
#include "qnag/engine/block_matrix.h"
#include "qnag/engine/blocks.h"
#include "qnag/engine/compile.h"
#include "qnag/engine/transforms/transforms.h"
#include "qnag/engine/workspace.h"

namespace qnag {

/// Runs a circuit on blocks of rows: inputs to readouts, and back by the vector-Jacobian product. It owns
/// each block's matrices, in which entry i of row r is at [i * kBlockRows + r]. Each thread needs its own.
/// A call takes one block, unless the method's cost asks for more rows at once.
class BlockEvaluator {
 public:
  /// Called once the readouts of rows [first, first + count) are known, to set those rows' cotangents.
  using SetCotangents = std::function<void(std::size_t first, std::size_t count)>;

  BlockEvaluator(std::size_t sources, std::size_t readouts)
      : source_block_(sources * kBlockRows), readout_block_(readouts * kBlockRows) {
    BlockEvaluator::reserve(kBlockRows);
  }
  virtual ~BlockEvaluator() = default;

  /// Makes room for the blocks of this many rows.
  virtual void reserve(std::size_t rows);

  [[nodiscard]] double* inputs(std::size_t block = 0) { return sources_.data() + block * source_block_; }
  [[nodiscard]] const double* readouts(std::size_t block = 0) const {
    return readouts_.data() + block * readout_block_;
  }
  [[nodiscard]] double* cotangents(std::size_t block = 0) {
    return cotangents_.data() + block * readout_block_;
  }
  [[nodiscard]] const double* input_gradients(std::size_t block = 0) const {
    return source_gradients_.data() + block * source_block_;
  }

  virtual void set_parameters(std::span<const double> parameters) = 0;

  /// Lets the members of a team share each row's work, if the method can. They must all make the same calls.
  virtual void share_with(Team& /*team*/) {}

  /// For a circuit with arrays or state readouts, before each block.
  void set_call_data(const CallData& data) { call_ = data; }

  /// The readouts of the first `rows` rows.
  virtual void evaluate(std::size_t rows) = 0;

  /// Also the gradient of the sum of cotangent * readout: by each row's inputs, and by the parameters.
  virtual void differentiate(std::size_t rows, const SetCotangents& set_cotangents) = 0;

  /// Adds to `gradient` that of the parameters, summed over all rows since the last call.
  virtual void take_parameter_gradient(std::span<double> gradient) = 0;

 protected:
  std::size_t source_block_;  // the numbers in a block of each
  std::size_t readout_block_;
  std::size_t blocks_ = 0;
  BlockMatrix sources_;  // the row inputs come first
  BlockMatrix source_gradients_;
  BlockMatrix readouts_;
  BlockMatrix cotangents_;
  CallData call_;
};

/// The one readout of a circuit that has no row inputs, and its gradient unless that is empty.
double evaluate_point(BlockEvaluator& evaluator, std::span<const double> parameters,
                      std::span<double> gradient);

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
