#include "qnag/methods/state_vector/evaluator.h"

#include <algorithm>
#include <numeric>

#include "qnag/base/error.h"

namespace qnag {

Evaluator::Evaluator(const CompiledCircuit& compiled)
    : BlockEvaluator(compiled.angles.sources(), compiled.readouts),
      compiled_(&compiled),
      kernels_(compiled.kernels),
      lanes_(bit(kernels_->lane_bits)),
      workspace_(*kernels_, compiled.plan),
      transforms_(*kernels_, workspace_),
      psi_(compiled.plan.is_one_tile ? 0 : compiled.state_bytes()),
      angle_gradients_(compiled.plan.angles.size()),
      row_angle_gradients_(compiled.angles.row_angles().angles.size() * lanes_),
      tape_parameter_gradient_(compiled.parameters) {
  set_parameters(Vector(compiled.parameters));
}

void Evaluator::set_parameters(std::span<const double> parameters) {
  compiled_->angles.find_bases(parameters, base_angles_);
  kernels_->set_angles(base_angles_, workspace_.angle_table());
  for (const Pass& pass : compiled_->plan.passes) {
    if (compiled_->plan.stored_phases > 0)
      kernels_->share_phases(pass, workspace_.angle_table(), workspace_.scratch());
  }
  compiled_->angles.fill_parameters(parameters, sources_.data());
}

void Evaluator::begin_block(std::size_t rows) {
  if (rows > kBlockRows) reject("a block has at most {} rows, not {}", kBlockRows, rows);
  std::ranges::fill(readouts_, 0);
  compiled_->angles.complete_sources(rows, sources_.data());
}

LaneRows Evaluator::lane_rows(std::size_t first) {
  const auto from_first = [&](BlockMatrix& block) { return block.empty() ? nullptr : &block[first]; };
  return {.plan = &compiled_->plan,
          .row_angles = &compiled_->angles.row_angles(),
          .base_angles = base_angles_.data(),
          .sources = from_first(sources_),
          .source_gradients = from_first(source_gradients_),
          .readouts = from_first(readouts_),
          .cotangents = from_first(cotangents_),
          .angle_gradients = row_angle_gradients_.data(),
          .angle_table = workspace_.angle_table()};
}

StoredRows Evaluator::stored_rows(std::size_t first, std::size_t count, bool with_lambda) {
  const bool in_scratch = compiled_->plan.is_one_tile;
  if (with_lambda && !in_scratch && lambda_.bytes() == 0) {
    require_memory(2 * static_cast<double>(compiled_->state_bytes()),
                   fmt::format("a gradient on {} qubits", compiled_->qubits));
    lambda_ = Buffer(compiled_->state_bytes());
  }
  const Scratch& scratch = workspace_.scratch();
  void* const lambda = in_scratch ? scratch.lambda : lambda_.as<void>();
  return {.psi = static_cast<double*>(in_scratch ? scratch.psi : psi_.as<void>()),
          .lambda = with_lambda ? static_cast<double*>(lambda) : nullptr,
          .first = call_.first_row + first,
          .count = count,
          .lane_bits = kernels_->lane_bits,
          .rows_in_lanes = compiled_->plan.rows_in_lanes};
}

void Evaluator::evaluate(std::size_t rows) {
  begin_block(rows);
  const std::size_t together = compiled_->plan.rows_in_lanes ? lanes_ : 1;
  for (std::size_t row = 0; row < rows; row += together) {
    const StoredRows stored = stored_rows(row, std::min(together, rows - row), false);
    forward(stored);
    measure(stored);
    compiled_->state_reader.read(stored, call_);
  }
}

void Evaluator::for_each_state(std::size_t rows, const std::function<void(const StoredRows&)>& visit) {
  begin_block(rows);
  const std::size_t together = compiled_->plan.rows_in_lanes ? lanes_ : 1;
  for (std::size_t row = 0; row < rows; row += together) {
    const StoredRows stored = stored_rows(row, std::min(together, rows - row), false);
    forward(stored);
    if (stored.rows_in_lanes)
      kernels_->settle_rows(workspace_.scratch(), compiled_->plan.entry_bits(), false);
    visit(stored);
  }
}

void Evaluator::differentiate(std::size_t rows, const SetCotangents& set_cotangents) {
  begin_block(rows);
  std::ranges::fill(source_gradients_, 0);
  const std::size_t together = compiled_->plan.rows_in_lanes ? lanes_ : 1;
  for (std::size_t row = 0; row < rows; row += together) {
    const StoredRows stored = stored_rows(row, std::min(together, rows - row), true);
    forward(stored);
    stored.rows_in_lanes ? differentiate_lanes(stored, set_cotangents)
                         : differentiate_state(stored, set_cotangents);
  }
  compiled_->angles.differentiate_tape(rows, sources_.data(), source_gradients_.data(),
                                       tape_parameter_gradient_);
}

void Evaluator::find_angles(std::size_t row) {
  angles_ = base_angles_;
  compiled_->angles.add_row(sources_.data(), row, angles_);
}

void Evaluator::forward(const StoredRows& rows) {
  const Plan& plan = compiled_->plan;
  const std::size_t row = rows.first - call_.first_row;
  if (rows.rows_in_lanes) {
    kernels_->begin_rows(lane_rows(row), workspace_.scratch());
  } else {
    if (!compiled_->angles.row_angles().angles.empty()) {
      find_angles(row);
      kernels_->set_angles(angles_, workspace_.angle_table());
    }
    kernels_->reset(rows.psi, bit(kReadoutChunkBits));
  }
  auto next = plan.transforms.begin();
  for (std::size_t done = 0; done < plan.passes.size();) {
    const Pass& pass = plan.passes[done++];
    rows.rows_in_lanes ? kernels_->rows_forward(pass, workspace_.angle_table(), workspace_.scratch())
                       : workspace_.forward(pass, rows.psi);
    for (; next != plan.transforms.end() && next->passes_before == done; ++next)
      run_transform(*next, rows, false);
  }
  if (rows.rows_in_lanes && !compiled_->state_reader.empty())
    kernels_->settle_rows(workspace_.scratch(), plan.entry_bits(), false);
}

void Evaluator::backward(const StoredRows& rows) {
  const Plan& plan = compiled_->plan;
  if (!plan.goes_back) return;
  auto next = plan.transforms.rbegin();
  for (std::size_t left = plan.passes.size(); left > 0;) {
    for (; next != plan.transforms.rend() && next->passes_before == left; ++next)
      run_transform(*next, rows, true);
    const Pass& pass = plan.passes[--left];
    rows.rows_in_lanes ? kernels_->rows_backward(pass, workspace_.angle_table(), workspace_.scratch())
                       : workspace_.backward(pass, rows.psi, rows.lambda, by_angle_);
  }
}

void Evaluator::run_transform(const TransformStage& stage, const StoredRows& rows, bool is_backward) {
  const Transform& transform = *stage.transform;
  const std::size_t count = transform.angles.size();
  Vector angles;
  for (std::size_t lane = 0; count > 0 && lane < rows.count; ++lane) {
    find_angles(rows.first - call_.first_row + lane);
    std::ranges::copy(std::span(angles_).subspan(stage.first_angle, count), std::back_inserter(angles));
  }
  Vector gradients(is_backward ? angles.size() : 0);
  const CallArray own{transform.entries ? transform.entries->data() : nullptr};
  const TransformRun run{stage, rows, transform.array < 0 ? own : call_.arrays[transform.array], angles,
                         gradients};
  if (rows.rows_in_lanes)
    kernels_->settle_rows(workspace_.scratch(), is_backward ? stage.bits_after : stage.bits_before,
                          is_backward);
  if (!is_backward) return transforms_.forward(run, rows.lambda != nullptr);

  transforms_.backward(run);
  double* const sums =
      rows.rows_in_lanes ? static_cast<double*>(workspace_.scratch().gradients) : by_angle_.data();
  const std::size_t stride = rows.rows_in_lanes ? lanes_ : 1;
  for (std::size_t i = 0; i < gradients.size(); ++i)
    sums[(stage.first_angle + i % count) * stride + i / count] += gradients[i];
}

void Evaluator::measure(const StoredRows& rows) {
  const Plan& plan = compiled_->plan;
  const std::size_t row = rows.first - call_.first_row;
  if (rows.rows_in_lanes) return kernels_->measure_rows(lane_rows(row), workspace_.scratch());
  by_readout_.assign(compiled_->readouts, 0);
  workspace_.measure(plan.readout, plan.entry_bits(), rows.psi, by_readout_);
  for (std::size_t i = 0; i < by_readout_.size(); ++i) readouts_[i * kBlockRows + row] = by_readout_[i];
}

void Evaluator::differentiate_lanes(const StoredRows& rows, const SetCotangents& set_cotangents) {
  const std::size_t row = rows.first - call_.first_row;
  const LaneRows lanes = lane_rows(row);
  kernels_->measure_rows(lanes, workspace_.scratch());
  set_cotangents(row, rows.count);
  if (rows.count < lanes_) clear_rows_from(row + rows.count, cotangents_);
  kernels_->apply_rows(lanes, workspace_.scratch());
  if (!compiled_->state_reader.empty()) compiled_->state_reader.read(rows, call_);
  backward(rows);
  kernels_->end_rows(lanes, workspace_.scratch());
}

void Evaluator::differentiate_state(const StoredRows& rows, const SetCotangents& set_cotangents) {
  const Plan& plan = compiled_->plan;
  const std::size_t row = rows.first - call_.first_row;
  double factor = 1;
  if (compiled_->readouts == 1 && compiled_->state_reader.empty() && call_.arrays.empty()) {
    // Its value comes with lambda, and its cotangent can wait.
    readouts_[row] = workspace_.apply(plan.readout, plan.entry_bits(), rows.psi, &factor, rows.lambda);
    set_cotangents(row, 1);
    factor = cotangents_[row];
  } else {
    measure(rows);
    set_cotangents(row, 1);
    for (std::size_t i = 0; i < by_readout_.size(); ++i) by_readout_[i] = cotangents_[i * kBlockRows + row];
    workspace_.apply(plan.readout, plan.entry_bits(), rows.psi, by_readout_.data(), rows.lambda);
    compiled_->state_reader.read(rows, call_);
  }
  by_angle_.assign(base_angles_.size(), 0);
  backward(rows);
  add_scaled(angle_gradients_, factor, by_angle_);
  compiled_->angles.add_row_gradients(by_angle_, factor, row, source_gradients_.data());
}

void Evaluator::take_parameter_gradient(std::span<double> gradient) {
  const AngleMap& angles = compiled_->angles;
  if (compiled_->plan.rows_in_lanes) {
    for (const Pass& pass : compiled_->plan.passes)
      kernels_->fold_shared_phases(pass, workspace_.angle_table(), workspace_.scratch());
    kernels_->drain_gradients(workspace_.scratch(), 0, angle_gradients_);
    const double* by_lane = row_angle_gradients_.data();
    for (const RowAngles::Angle& angle : angles.row_angles().angles) {
      angle_gradients_[angle.index] += std::accumulate(by_lane, by_lane + lanes_, 0.0);
      by_lane += lanes_;
    }
  }
  angles.add_base_gradients(angle_gradients_, gradient);
  add_scaled(gradient, 1, tape_parameter_gradient_);
  for (const std::span<double> sums :
       {std::span(angle_gradients_), std::span(row_angle_gradients_), std::span(tape_parameter_gradient_)}) {
    std::ranges::fill(sums, 0);
  }
}

}  // namespace qnag
