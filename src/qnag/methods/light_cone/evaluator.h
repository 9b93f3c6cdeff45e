#pragma once

#include <memory>
#include <vector>

#include "qnag/methods/light_cone/shapes.h"
#include "qnag/methods/row_evaluator.h"

namespace qnag::cones {

/// Rows of one shape that a thread runs together.
struct Block {
  std::size_t shape = 0;
  std::span<const Row> rows;
  std::size_t first_value = 0;  ///< these two are by row, and then by term or by input
  std::size_t first_slope = 0;
};

struct Compiled {
  Compiled(const Circuit& circuit, std::size_t row_inputs, Shapes from_shapes);

  Shapes found;
  AngleMap angles;
  std::vector<Program> programs;  ///< these two are by shape
  std::vector<bool> keeps_memory;
  std::vector<Block> blocks;
  std::size_t values = 0;
  std::size_t slopes = 0;
  double cycles = 0;
  double bytes = 0;  ///< of one thread
};

/// What was compiled must outlive it.
class Evaluator final : public RowEvaluator {
 public:
  /// One that `keeps_values` runs, for a value, only the cones whose angles have changed.
  explicit Evaluator(const Compiled& compiled, bool keeps_values = false);

  void share_with(Team& team) override { team_ = &team; }

 private:
  void run_forward(std::size_t row, bool goes_back) override;
  void run_backward(std::size_t row, std::span<double> by_angle) override;

  /// Sets the values, and with a cotangent for each readout, the slopes.
  void run_blocks(std::span<const double> cotangents);
  void run_block(const Block& block, BlockEvaluator& evaluator, std::span<const double> cotangents);

  [[nodiscard]] bool has_values(const Block& block, const Vector& earlier_angles) const;
  void exchange(Vector& numbers, std::size_t Block::* first);

  const Compiled* compiled_;
  bool keeps_values_;
  Team* team_ = &solo_team();
  Vector angles_of_values_;
  Vector values_;
  Vector slopes_;
  std::vector<std::vector<std::unique_ptr<BlockEvaluator>>> evaluators_;  // by thread, and by shape
};

}  // namespace qnag::cones
