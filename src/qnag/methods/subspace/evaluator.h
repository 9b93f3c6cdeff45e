#pragma once

#include "qnag/base/memory.h"
#include "qnag/methods/row_evaluator.h"
#include "qnag/methods/subspace/kernels.h"
#include "qnag/methods/subspace/space.h"

namespace qnag::subspace {

/// Exact values and adjoint gradients. What was compiled must outlive it.
class Evaluator final : public RowEvaluator {
 public:
  explicit Evaluator(const Compiled& compiled);

  /// These two are of each element, after a call to `evaluate`. A complex one has its real part first.
  [[nodiscard]] std::span<const double> state() const { return psi_; }
  [[nodiscard]] Vector probabilities() const;

 private:
  void run_forward(std::size_t row, bool goes_back) override;
  void run_backward(std::size_t row, std::span<double> by_angle) override;
  void prepare(std::span<const double> angles);
  void measure(std::size_t row);
  void set_lambda(std::size_t row);
  void read_state(std::size_t row, bool with_lambda);

  const Compiled* compiled_;
  const Plan* plan_;
  std::vector<HalfAngle> half_angles_;
  Buffer elements_;  // as the steps keep them
  Vector psi_;
  Vector lambda_;
  Vector applied_;
  Vector slopes_;
};

}  // namespace qnag::subspace
