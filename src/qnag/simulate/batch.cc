#include "qnag/simulate/batch.h"

#include <algorithm>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/simulate/row_loop.h"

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
  simulation_.require_exact();
  for (const Output& output : outputs) width_ += output.width(circuit.qubits);
}

Batch::Results Batch::run(std::size_t rows, std::span<const double> inputs,
                          std::span<const double> parameters, std::span<const double> cotangents,
                          std::span<const CallArray> arrays) {
  const std::size_t width = row_inputs_;
  const std::size_t readouts = readouts_;
  if (inputs.size() != rows * width)
    reject("each row needs {} inputs, but {} rows came with {} values", width, rows, inputs.size());
  if (!cotangents.empty() && cotangents.size() != rows * width_)
    reject("each of the {} rows needs {} cotangents", rows, width_);
  if (arrays.size() != arrays_) reject("the circuit takes {} arrays, not {}", arrays_, arrays.size());
  require_memory(sizeof(double) * static_cast<double>(rows) * static_cast<double>(width_),
                 "the values of a batch");

  RowParts cut{rows, simulation_.cost().rows_at_once};
  const std::size_t parts = cut.parts = std::min<std::size_t>(cut.blocks(), 64);
  const bool threaded =
      !simulation_.cost().fills_threads && std::ranges::none_of(arrays, [](const CallArray& array) {
        return array.gradient != nullptr && array.row_stride == 0;  // every row adds to it
      });
  while (evaluators_.size() < std::min<std::size_t>(threaded ? thread_count() : 1, parts))
    evaluators_.push_back(simulation_.evaluator());

  Results results{Vector(rows * width_), Vector(cotangents.empty() ? 0 : inputs.size()),
                  Vector(parameters.size())};
  std::vector<Vector> part_gradients(parts, results.parameter_gradient);
  for_each_row_block(cut, {0, parts}, threaded, [&](const RowBlock& block) {
    BlockEvaluator& evaluator = *evaluators_[block.worker];
    Vector& gradient = part_gradients[block.part];
    if (block.begins_part) {
      evaluator.set_parameters(parameters);
      evaluator.take_parameter_gradient(gradient);  // whatever an interrupted call left behind
      std::ranges::fill(gradient, 0);
    }
    const RowRange own = block.rows;
    const std::size_t count = own.end - own.first;
    const std::size_t outputs = own.first * width_ + readouts;
    evaluator.reserve(count);
    evaluator.set_call_data({arrays, results.readouts.data() + outputs,
                             cotangents.empty() ? nullptr : cotangents.data() + outputs, width_, own.first});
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
    if (block.ends_part) evaluator.take_parameter_gradient(gradient);
  });
  for (const Vector& gradient : part_gradients) add_scaled(results.parameter_gradient, 1, gradient);
  return results;
}

}  // namespace qnag
