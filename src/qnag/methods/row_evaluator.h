#pragma once

#include <span>

#include "qnag/methods/angle_map.h"
#include "qnag/methods/block_evaluator.h"

namespace qnag {

/// For a method that runs one row at a time, from a list of angles. The map must outlive it.
class RowEvaluator : public BlockEvaluator {
 public:
  RowEvaluator(const AngleMap& map, std::size_t readouts);

  void set_parameters(std::span<const double> parameters) final;
  void evaluate(std::size_t rows) final;
  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) final;
  void take_parameter_gradient(std::span<double> gradient) final;

 protected:
  /// Sets the row's readouts. With `goes_back`, a call of `run_backward` follows.
  virtual void run_forward(std::size_t row, bool goes_back) = 0;

  /// Adds the gradient of the sum of the row's cotangents times its readouts.
  virtual void run_backward(std::size_t row, std::span<double> by_angle) = 0;

  /// Those of the row that `run_forward` last began.
  [[nodiscard]] std::span<const double> row_angles() const { return angles_; }
  [[nodiscard]] Vector row_cotangents(std::size_t row) const;

 private:
  void begin_row(std::size_t row, bool goes_back);

  const AngleMap* map_;
  Vector base_angles_;
  Vector angles_;
  Vector by_angle_;
  Vector angle_gradients_;
  Vector tape_parameter_gradient_;
};

}  // namespace qnag
