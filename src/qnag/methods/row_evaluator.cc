#include "qnag/methods/row_evaluator.h"

#include <algorithm>

namespace qnag {

RowEvaluator::RowEvaluator(const AngleMap& map, std::size_t readouts)
    : BlockEvaluator(map.sources(), readouts), map_(&map), tape_parameter_gradient_(map.parameters()) {
  RowEvaluator::set_parameters(Vector(map.parameters()));
  angle_gradients_.resize(base_angles_.size());
}

void RowEvaluator::set_parameters(std::span<const double> parameters) {
  map_->find_bases(parameters, base_angles_);
  map_->fill_parameters(parameters, sources_.data());
}

Vector RowEvaluator::row_cotangents(std::size_t row) const {
  Vector cotangents(readout_block_ / kBlockRows);
  for (std::size_t i = 0; i < cotangents.size(); ++i) cotangents[i] = cotangents_[i * kBlockRows + row];
  return cotangents;
}

void RowEvaluator::begin_row(std::size_t row, bool goes_back) {
  angles_ = base_angles_;
  map_->add_row(sources_.data(), row, angles_);
  run_forward(row, goes_back);
}

void RowEvaluator::evaluate(std::size_t rows) {
  map_->complete_sources(rows, sources_.data());
  for (std::size_t row = 0; row < rows; ++row) begin_row(row, false);
}

void RowEvaluator::differentiate(std::size_t rows, const SetCotangents& set_cotangents) {
  map_->complete_sources(rows, sources_.data());
  std::ranges::fill(source_gradients_, 0);
  for (std::size_t row = 0; row < rows; ++row) {
    begin_row(row, true);
    set_cotangents(row, 1);
    by_angle_.assign(angles_.size(), 0);
    run_backward(row, by_angle_);
    add_scaled(angle_gradients_, 1, by_angle_);
    map_->add_row_gradients(by_angle_, 1, row, source_gradients_.data());
  }
  map_->differentiate_tape(rows, sources_.data(), source_gradients_.data(), tape_parameter_gradient_);
}

void RowEvaluator::take_parameter_gradient(std::span<double> gradient) {
  map_->add_base_gradients(angle_gradients_, gradient);
  add_scaled(gradient, 1, tape_parameter_gradient_);
  std::ranges::fill(angle_gradients_, 0);
  std::ranges::fill(tape_parameter_gradient_, 0);
}

}  // namespace qnag
