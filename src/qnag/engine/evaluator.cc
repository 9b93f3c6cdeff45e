#include "qnag/engine/evaluator.h"

#include <algorithm>
#include <numeric>

#include "qnag/base/error.h"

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

Evaluator::Evaluator(const CompiledCircuit& compiled)
    : BlockEvaluator(compiled.angles.sources(), compiled.readouts),
      compiled_(&compiled),
      kernels_(compiled.kernels),
      lanes_(bit(kernels_->lane_bits)),
      workspace_(*kernels_, compiled.plan),
      psi_(compiled.plan.rows_in_lanes ? 0 : compiled.state_bytes()),
      angle_gradients_(compiled.plan.angles.size()),
      row_angle_gradients_(compiled.angles.row_angles().angles.size() * lanes_),
      tape_parameter_gradient_(compiled.parameters) {
  set_parameters(Vector(compiled.parameters));
}

void Evaluator::set_parameters(std::span<const double> parameters) {
  compiled_->angles.find_bases(parameters, base_angles_);
  kernels_->set_angles(base_angles_, workspace_.angle_table());
  if (compiled_->plan.stored_phases > 0)
    kernels_->share_phases(compiled_->plan.passes.front(), workspace_.angle_table(), workspace_.scratch());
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

void Evaluator::evaluate(std::size_t rows) {
  begin_block(rows);
  if (compiled_->plan.rows_in_lanes) {
    for (std::size_t row = 0; row < rows; row += lanes_)
      kernels_->rows_forward(lane_rows(row), workspace_.scratch());
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    simulate_state(row);
    measure_state(row);
  }
}

void Evaluator::differentiate(std::size_t rows, const SetCotangents& set_cotangents) {
  begin_block(rows);
  std::ranges::fill(source_gradients_, 0);
  if (compiled_->plan.rows_in_lanes) {
    for (std::size_t row = 0; row < rows; row += lanes_) {
      const LaneRows lanes = lane_rows(row);
      kernels_->rows_forward(lanes, workspace_.scratch());
      set_cotangents(row, std::min(lanes_, rows - row));
      if (row + lanes_ > rows) clear_rows_from(rows, cotangents_);
      kernels_->rows_backward(lanes, workspace_.scratch());
    }
  } else {
    for (std::size_t row = 0; row < rows; ++row) differentiate_state(row, set_cotangents);
  }
  compiled_->angles.differentiate_tape(rows, sources_.data(), source_gradients_.data(),
                                       tape_parameter_gradient_);
}

void Evaluator::simulate_state(std::size_t row) {
  const RowAngles& row_angles = compiled_->angles.row_angles();
  if (!row_angles.angles.empty()) {
    by_angle_ = base_angles_;
    std::uint32_t t = 0;
    for (const RowAngles::Angle& angle : row_angles.angles) {
      for (; t < angle.end; ++t)
        by_angle_[angle.index] += row_angles.terms[t].weight * sources_[row_angles.terms[t].source + row];
    }
    kernels_->set_angles(by_angle_, workspace_.angle_table());
  }
  kernels_->reset(psi_.as<void>(), bit(kReadoutChunkBits));
  workspace_.forward(psi_.as<void>());
}

void Evaluator::measure_state(std::size_t row) {
  by_readout_.assign(compiled_->readouts, 0);
  workspace_.measure(psi_.as<void>(), by_readout_);
  for (std::size_t i = 0; i < by_readout_.size(); ++i) readouts_[i * kBlockRows + row] = by_readout_[i];
}

void Evaluator::differentiate_state(std::size_t row, const SetCotangents& set_cotangents) {
  if (lambda_.bytes() == 0) {
    require_states_fit(compiled_->qubits, 2, compiled_->precision);
    lambda_ = Buffer(compiled_->state_bytes());
  }
  simulate_state(row);
  double factor = 1;
  if (compiled_->readouts == 1) {  // its value comes with lambda, and its cotangent can wait
    readouts_[row] = workspace_.apply(psi_.as<void>(), &factor, lambda_.as<void>());
    set_cotangents(row, 1);
    factor = cotangents_[row];
  } else {
    measure_state(row);
    set_cotangents(row, 1);
    for (std::size_t i = 0; i < by_readout_.size(); ++i) by_readout_[i] = cotangents_[i * kBlockRows + row];
    workspace_.apply(psi_.as<void>(), by_readout_.data(), lambda_.as<void>());
  }
  by_angle_.assign(base_angles_.size(), 0);
  workspace_.backward(psi_.as<void>(), lambda_.as<void>(), by_angle_);
  add_scaled(angle_gradients_, factor, by_angle_);

  const RowAngles& row_angles = compiled_->angles.row_angles();
  std::uint32_t t = 0;
  for (const RowAngles::Angle& angle : row_angles.angles) {
    for (; t < angle.end; ++t) {
      source_gradients_[row_angles.terms[t].source + row] +=
          factor * row_angles.terms[t].weight * by_angle_[angle.index];
    }
  }
}

void Evaluator::take_parameter_gradient(std::span<double> gradient) {
  const AngleMap& angles = compiled_->angles;
  if (compiled_->plan.rows_in_lanes) {
    kernels_->fold_shared_phases(compiled_->plan.passes.front(), workspace_.angle_table(),
                                 workspace_.scratch());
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
