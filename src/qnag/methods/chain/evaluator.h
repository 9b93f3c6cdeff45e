#pragma once

#include <vector>

#include "qnag/methods/chain/mpo.h"
#include "qnag/methods/chain/transfer.h"
#include "qnag/methods/row_evaluator.h"

namespace qnag::chain {

struct Compiled {
  std::vector<Site> sites;
  Mpo mpo;
  AngleMap angles;
  Line line;
};

/// Sweeps the environments right for the values, and then left for the gradient. What was compiled must
/// outlive it.
class Evaluator final : public RowEvaluator {
 public:
  explicit Evaluator(const Compiled& compiled);

 private:
  void run_forward(std::size_t row, bool goes_back) override;
  void run_backward(std::size_t row, std::span<double> by_angle) override;

  /// After a cut's channels come the sums of the terms that have ended: one for each readout, or with
  /// cotangents just one.
  void list_parts(std::size_t site, std::span<const double> cotangents);

  /// Leaves the sums in `moving_[0]`. With cotangents, it keeps each cut's environments.
  void sweep_right(std::span<const double> cotangents);

  const Compiled* compiled_;
  SiteState state_;
  Transfer transfer_;
  std::vector<Transfer::Part> parts_;
  std::vector<Vector> kept_;
  std::array<Vector, 2> moving_;
};

}  // namespace qnag::chain
