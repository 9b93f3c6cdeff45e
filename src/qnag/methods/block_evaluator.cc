#include "qnag/methods/block_evaluator.h"

#include <algorithm>

namespace qnag {

void BlockEvaluator::reserve(std::size_t rows) {
  const std::size_t blocks = blocks_for(rows);
  if (blocks <= blocks_) return;
  blocks_ = blocks;
  for (BlockMatrix* matrix : {&sources_, &source_gradients_}) matrix->resize(blocks * source_block_);
  for (BlockMatrix* matrix : {&readouts_, &cotangents_}) matrix->resize(blocks * readout_block_);
}

double evaluate_point(BlockEvaluator& evaluator, std::span<const double> parameters,
                      std::span<double> gradient) {
  evaluator.set_parameters(parameters);
  if (gradient.empty()) {
    evaluator.evaluate(1);
  } else {
    evaluator.differentiate(1, [&](std::size_t, std::size_t) { *evaluator.cotangents() = 1; });
    std::ranges::fill(gradient, 0);
    evaluator.take_parameter_gradient(gradient);
  }
  return *evaluator.readouts();
}

}  // namespace qnag
