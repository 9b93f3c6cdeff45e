#pragma once

#include "qnag/methods/subspace/kernels.h"
#include "qnag/methods/subspace/space.h"

namespace qnag::subspace {

/// Exact values and adjoint gradients, one row at a time. What was compiled must outlive it.
class Evaluator final : public BlockEvaluator {
 public:
  explicit Evaluator(const Compiled& compiled);

  void set_parameters(std::span<const double> parameters) override;
  void evaluate(std::size_t rows) override;
  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) override;
  void take_parameter_gradient(std::span<double> gradient) override;

  /// Of each element, after a call to `evaluate`.
  [[nodiscard]] Vector probabilities() const;

 private:
  void forward(std::size_t row);
  void measure(std::size_t row);
  void set_lambda(std::size_t row);
  void read_state(std::size_t row, bool with_lambda);
  void backward(std::size_t row);

  const Compiled* compiled_;
  const Plan* plan_;
  Vector base_angles_;
  Vector angles_;
  std::vector<HalfAngle> half_angles_;
  Buffer elements_;  // as the steps keep them
  Vector psi_;
  Vector lambda_;
  Vector applied_;
  Vector slopes_;
  Vector angle_gradients_;
  Vector tape_parameter_gradient_;
};

}  // namespace qnag::subspace
