#pragma once

#include "qnag/methods/block_evaluator.h"
#include "qnag/numerics/block_math.h"

namespace qnag {

/// Stands where a circuit would, in the classical network that a model is compared with.
class TanhLayer final : public BlockEvaluator {
 public:
  explicit TanhLayer(std::size_t units) : BlockEvaluator(units, units), units_(units) {}

  void set_parameters(std::span<const double> /*parameters*/) override {}
  void take_parameter_gradient(std::span<double> /*gradient*/) override {}

  void evaluate(std::size_t /*rows*/) override { math_.tanh(units_, sources_.data(), readouts_.data()); }

  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) override {
    evaluate(rows);
    if (rows < kBlockRows) std::ranges::fill(cotangents_, 0);  // spare rows must add nothing
    set_cotangents(0, rows);
    for (std::size_t at = 0; at < readouts_.size(); ++at)
      source_gradients_[at] = cotangents_[at] * (1 - readouts_[at] * readouts_[at]);
  }

 private:
  const BlockMath& math_ = block_math();
  std::size_t units_;
};

}  // namespace qnag
