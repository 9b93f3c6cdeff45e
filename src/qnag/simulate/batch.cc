#include "qnag/simulate/batch.h"

#include <algorithm>

#include "qnag/base/threads.h"

namespace qnag {
namespace {

void to_block(std::span<const double> matrix, std::size_t width, std::size_t first, std::size_t rows,
              double* block) {
  for (std::size_t at = 0; at < rows * width; ++at)
    block[at % width * kBlockRows + at / width] = matrix[first * width + at];
}

void from_block(const double* block, std::size_t width, std::size_t first, std::size_t rows, Vector& matrix) {
  for (std::size_t at = 0; at < rows * width; ++at)
    matrix[first * width + at] = block[at % width * kBlockRows + at / width];
}

}  // namespace

Batch::Results Batch::run(std::size_t rows, std::span<const double> inputs,
                          std::span<const double> parameters, std::span<const double> cotangents) {
  const std::size_t width = row_inputs_;
  const std::size_t readouts = readouts_;
  if (inputs.size() != rows * width)
    reject("each row needs {} inputs, but {} rows came with {} values", width, rows, inputs.size());
  if (!cotangents.empty() && cotangents.size() != rows * readouts)
    reject("each of the {} rows needs {} cotangents", rows, readouts);

  const std::size_t block_rows = simulation_.cost().rows_at_once;
  const std::size_t blocks = (rows + block_rows - 1) / block_rows;
  const std::size_t parts = std::min<std::size_t>(blocks, 64);
  const bool threaded = !simulation_.cost().fills_threads;
  while (evaluators_.size() < std::min<std::size_t>(threaded ? thread_count() : 1, parts))
    evaluators_.push_back(simulation_.evaluator());

  Results results{Vector(rows * readouts), Vector(cotangents.empty() ? 0 : inputs.size()),
                  Vector(parameters.size())};
  std::vector<Vector> part_gradients(parts, results.parameter_gradient);
  parallel_for_if(threaded, parts, [&](std::size_t part, int worker) {
    BlockEvaluator& evaluator = *evaluators_[worker];
    evaluator.set_parameters(parameters);
    evaluator.take_parameter_gradient(part_gradients[part]);  // whatever an interrupted call left behind
    std::ranges::fill(part_gradients[part], 0);
    for (std::size_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
      const std::size_t first = block * block_rows;
      const std::size_t count = std::min(block_rows, rows - first);
      to_block(inputs, width, first, count, evaluator.inputs());
      if (cotangents.empty()) {
        evaluator.evaluate(count);
      } else {
        to_block(cotangents, readouts, first, count, evaluator.cotangents());
        evaluator.differentiate(count, [](std::size_t, std::size_t) {});
        from_block(evaluator.input_gradients(), width, first, count, results.input_gradients);
      }
      from_block(evaluator.readouts(), readouts, first, count, results.readouts);
    }
    evaluator.take_parameter_gradient(part_gradients[part]);
  });
  for (const Vector& gradient : part_gradients) add_scaled(results.parameter_gradient, 1, gradient);
  return results;
}

}  // namespace qnag
