#include "qnag/simulate/batch.h"

#include <algorithm>

#include "qnag/base/memory.h"
#include "qnag/base/threads.h"
#include "qnag/numerics/blocks.h"

namespace qnag {
namespace {

// These copy between the first `width` columns of some rows of a matrix and the blocks that `block_at` finds.
template <class BlockAt>
void to_blocks(std::span<const double> matrix, std::size_t stride, std::size_t width, RowRange rows,
               const BlockAt& block_at) {
  for_each_block({0, rows.end - rows.first}, [&](std::size_t, std::size_t number, RowRange within) {
    const double* const from = matrix.data() + (rows.first + number * kBlockRows) * stride;
    double* const block = block_at(number);
    for (std::size_t r = 0; r < within.end; ++r) {
      for (std::size_t i = 0; i < width; ++i) block[i * kBlockRows + r] = from[r * stride + i];
    }
  });
}

template <class BlockAt>
void from_blocks(const BlockAt& block_at, std::size_t stride, std::size_t width, RowRange rows,
                 Vector& matrix) {
  for_each_block({0, rows.end - rows.first}, [&](std::size_t, std::size_t number, RowRange within) {
    double* const to = matrix.data() + (rows.first + number * kBlockRows) * stride;
    const double* const block = block_at(number);
    for (std::size_t r = 0; r < within.end; ++r) {
      for (std::size_t i = 0; i < width; ++i) to[r * stride + i] = block[i * kBlockRows + r];
    }
  });
}

}  // namespace

Batch::Batch(const Circuit& circuit, std::span<const Observable> readouts, const SimulatorOptions& simulator,
             const Usage& usage, std::span<const Output> outputs)
    : simulation_(circuit, readouts, simulator, usage, outputs),
      row_inputs_(usage.row_inputs),
      readouts_(readouts.size()),
      width_(readouts_),
      arrays_(array_sizes(circuit).size()) {
  for (const Output& readout : outputs) width_ += readout.width(circuit.qubits);
}

Batch::Results Batch::run(std::size_t rows, std::span<const double> inputs,
                          std::span<const double> parameters, std::span<const double> cotangents,
                          std::span<const CallArray> arrays, std::uint64_t seed) {
  const std::size_t width = row_inputs_;
  const std::size_t readouts = readouts_;
  if (inputs.size() != rows * width)
    reject("each row needs {} inputs, but {} rows came with {} values", width, rows, inputs.size());
  if (!cotangents.empty() && cotangents.size() != rows * width_)
    reject("each of the {} rows needs {} cotangents", rows, width_);
  if (arrays.size() != arrays_) reject("the circuit takes {} arrays, not {}", arrays_, arrays.size());
  require_memory(sizeof(double) * static_cast<double>(rows) * static_cast<double>(width_),
                 "the values of a batch");

  const std::size_t block_rows = simulation_.cost().rows_at_once;
  const std::size_t blocks = (rows + block_rows - 1) / block_rows;
  const std::size_t parts = std::min<std::size_t>(blocks, 64);
  const bool threaded =
      !simulation_.cost().fills_threads && std::ranges::none_of(arrays, [](const CallArray& array) {
        return array.gradient != nullptr && array.row_stride == 0;  // every row adds to it
      });
  while (evaluators_.size() < std::min<std::size_t>(threaded ? thread_count() : 1, parts))
    evaluators_.push_back(simulation_.evaluator());

  Results results{Vector(rows * width_), Vector(cotangents.empty() ? 0 : inputs.size()),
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
      const RowRange own{first, first + count};
      evaluator.reserve(count);
      if (auto* const sampled = dynamic_cast<SampledEvaluator*>(&evaluator))
        sampled->set_shots(kDefaultShots, Random(seed, Purpose::shots, 0, first));
      evaluator.set_call_data({arrays, results.readouts.data() + readouts,
                               cotangents.empty() ? nullptr : cotangents.data() + readouts, width_, first});
      to_blocks(inputs, width, width, own, [&](std::size_t b) { return evaluator.inputs(b); });
      if (cotangents.empty()) {
        evaluator.evaluate(count);
      } else {
        to_blocks(cotangents, width_, readouts, own, [&](std::size_t b) { return evaluator.cotangents(b); });
        evaluator.differentiate(count, [](std::size_t, std::size_t) {});
        from_blocks([&](std::size_t b) { return evaluator.input_gradients(b); }, width, width, own,
                    results.input_gradients);
      }
      from_blocks([&](std::size_t b) { return evaluator.readouts(b); }, width_, readouts, own,
                  results.readouts);
    }
    evaluator.take_parameter_gradient(part_gradients[part]);
  });
  for (const Vector& gradient : part_gradients) add_scaled(results.parameter_gradient, 1, gradient);
  return results;
}

}  // namespace qnag
