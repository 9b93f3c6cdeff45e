#include "qnag/methods/gpu/evaluator.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "qnag/base/memory.h"

namespace qnag::gpu {

// A gigabyte fills any card's processors many times over, and leaves room for several evaluators.
std::size_t rows_held(const LoadedPlan& loaded) {
  const double budget = std::min(0x1p30, loaded.context.device().memory_bytes / 16);
  const std::size_t row_bytes = 2 * loaded.plan.state_bytes() + Runner::row_bytes(loaded.plan);
  return std::bit_floor(std::max<std::size_t>(1, static_cast<std::size_t>(budget) / row_bytes));
}

RowMatrix GpuEvaluator::Mirror::from_row(std::size_t first) const {
  return {*on_gpu,
          {static_cast<unsigned>(first), static_cast<unsigned>(block_size / kBlockRows), kBlockRows}};
}

void GpuEvaluator::Mirror::send(RowRange rows) {
  const std::size_t first = rows.first / kBlockRows * block_size;
  on_gpu.write(first, std::span(host).subspan(first, blocks_for(rows.end) * block_size - first));
}

// The card has written nothing to the rows after these.
void GpuEvaluator::Mirror::fetch(RowRange rows) {
  const std::size_t first = rows.first / kBlockRows * block_size;
  const std::span blocks = std::span(host).subspan(first, blocks_for(rows.end) * block_size - first);
  on_gpu.read(first, blocks);
  clear_rows_from((rows.end - 1) % kBlockRows + 1, blocks.last(block_size));
}

GpuEvaluator::GpuEvaluator(const LoadedPlan& loaded, StateReader reader)
    : BlockEvaluator(loaded.angles.sources(), loaded.readouts),
      loaded_(loaded),
      reader_(std::move(reader)),
      runner_(loaded.context),
      rows_held_(rows_held(loaded)),
      psi_(loaded.context),
      lambda_(loaded.context),
      sources_copy_{sources_, source_block_, Memory(loaded.context, source_block_ * sizeof(double))},
      source_gradients_copy_{source_gradients_, source_block_,
                             Memory(loaded.context, source_block_ * sizeof(double))},
      readouts_copy_{readouts_, readout_block_, Memory(loaded.context, readout_block_ * sizeof(double))},
      cotangents_copy_{cotangents_, readout_block_, Memory(loaded.context, readout_block_ * sizeof(double))},
      angle_gradients_(loaded.plan.angles.size()),
      tape_gradient_(loaded.angles.parameters()) {
  set_parameters(Vector(loaded.angles.parameters()));
}

void GpuEvaluator::reserve(std::size_t rows) {
  if (blocks_for(rows) <= blocks_) return;
  const auto copies = {&sources_copy_, &source_gradients_copy_, &readouts_copy_, &cotangents_copy_};
  for (Mirror* copy : copies) copy->pin.reset();
  BlockEvaluator::reserve(rows);
  for (Mirror* copy : copies) {
    copy->on_gpu.reserve(copy->host.size() * sizeof(double));
    copy->pin.emplace(loaded_.context, copy->host);
  }
}

void GpuEvaluator::set_parameters(std::span<const double> parameters) {
  loaded_.angles.find_bases(parameters, bases_);
  runner_.begin(loaded_, bases_);
  parameters_.assign(parameters.begin(), parameters.end());
}

void GpuEvaluator::send_sources(std::size_t rows) {
  if (blocks_for(rows) > blocks_) reject("there is room for {} rows, not {}", blocks_ * kBlockRows, rows);
  psi_.reserve(std::min(rows, rows_held_) * loaded_.plan.state_bytes());
  for_each_block({0, rows}, [&](std::size_t, std::size_t block, RowRange within) {
    loaded_.angles.fill_parameters(parameters_, inputs(block));
    loaded_.angles.complete_sources(within.end, inputs(block));
  });
  sources_copy_.send({0, rows});
}

void GpuEvaluator::simulate(RowRange rows) {
  runner_.forward(rows.end - rows.first, sources_copy_.from_row(rows.first), *psi_, *psi_);
}

void GpuEvaluator::read_outputs(RowRange rows, bool with_lambda) {
  if (reader_.empty()) return;
  const std::size_t length = loaded_.plan.state_bytes() / sizeof(double);
  const std::size_t doubles = (rows.end - rows.first) * length;
  require_memory(2.0 * sizeof(double) * static_cast<double>(doubles), "a copy of the GPU's states");
  Vector psi(doubles);
  Vector lambda(with_lambda ? doubles : 0);
  psi_.read(0, psi);
  if (with_lambda) lambda_.read(0, lambda);
  parallel_for(rows.end - rows.first, [&](std::size_t row, int) {
    reader_.read({.psi = &psi[row * length],
                  .lambda = with_lambda ? &lambda[row * length] : nullptr,
                  .first = call_.first_row + rows.first + row},
                 call_);
  });
  if (with_lambda) lambda_.write(0, lambda);
}

void GpuEvaluator::evaluate(std::size_t rows) {
  if (rows == 0) return;
  send_sources(rows);
  for (std::size_t first = 0; first < rows; first += rows_held_) {
    simulate({first, std::min(rows, first + rows_held_)});
    runner_.measure(*psi_, readouts_copy_.from_row(first));
    read_outputs({first, std::min(rows, first + rows_held_)}, false);
  }
  readouts_copy_.fetch({0, rows});
}

void GpuEvaluator::differentiate(std::size_t rows, const SetCotangents& set_cotangents) {
  if (rows == 0) return;
  if (const auto reason =
          reason_to_refuse(loaded_.context.device(), static_cast<double>(loaded_.plan.state_bytes()), 2))
    reject("a gradient {} of {}", *reason, loaded_.context.label());
  lambda_.reserve(std::min(rows, rows_held_) * loaded_.plan.state_bytes());
  send_sources(rows);
  if (rows == 1 && loaded_.readouts == 1 && reader_.empty()) {
    differentiate_only_readout(set_cotangents);
  } else {
    for (std::size_t first = 0; first < rows; first += rows_held_) {
      const RowRange held{first, std::min(rows, first + rows_held_)};
      simulate(held);
      runner_.measure(*psi_, readouts_copy_.from_row(first));
      readouts_copy_.fetch(held);
      set_cotangents(first, held.end - first);
      cotangents_copy_.send(held);
      runner_.apply(*psi_, cotangents_copy_.from_row(first), *lambda_);
      read_outputs(held, true);
      runner_.backward(*psi_, *lambda_, source_gradients_copy_.from_row(first), angle_gradients_);
    }
    source_gradients_copy_.fetch({0, rows});
  }
  differentiate_tapes(rows);
}

// Its value comes with lambda, and its cotangent can wait.
void GpuEvaluator::differentiate_only_readout(const SetCotangents& set_cotangents) {
  cotangents_copy_.on_gpu.write(0, Vector{1});
  simulate({0, 1});
  runner_.apply(*psi_, cotangents_copy_.from_row(0), *lambda_, *readouts_copy_.on_gpu);
  Vector by_angle(angle_gradients_.size());
  runner_.backward(*psi_, *lambda_, source_gradients_copy_.from_row(0), by_angle);
  readouts_copy_.fetch({0, 1});
  source_gradients_copy_.fetch({0, 1});
  set_cotangents(0, 1);
  add_scaled(angle_gradients_, cotangents_[0], by_angle);
  for (std::size_t at = 0; at < source_block_; at += kBlockRows) source_gradients_[at] *= cotangents_[0];
}

void GpuEvaluator::differentiate_tapes(std::size_t rows) {
  std::vector<Vector> by_task(tasks_for(rows), Vector(tape_gradient_.size()));
  for_each_block({0, rows}, [&](std::size_t task, std::size_t block, RowRange within) {
    loaded_.angles.differentiate_tape(within.end, inputs(block),
                                      source_gradients_.data() + block * source_block_, by_task[task]);
  });
  for (const Vector& gradient : by_task) add_scaled(tape_gradient_, 1, gradient);
}

void GpuEvaluator::take_parameter_gradient(std::span<double> gradient) {
  loaded_.angles.add_base_gradients(angle_gradients_, gradient);
  add_scaled(gradient, 1, tape_gradient_);
  std::ranges::fill(angle_gradients_, 0);
  std::ranges::fill(tape_gradient_, 0);
}

}  // namespace qnag::gpu
