#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "qnag/base/error.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/simulate/estimator.h"

namespace qnag {

/// Blocks of rows from shots, one row at a time.
class SampledEvaluator final : public BlockEvaluator {
 public:
  SampledEvaluator(Estimator estimator, std::size_t inputs, std::size_t row_inputs, std::size_t readouts)
      : BlockEvaluator(row_inputs, readouts),
        estimator_(std::move(estimator)),
        row_inputs_(row_inputs),
        point_(inputs),
        parameter_gradient_(inputs - row_inputs) {}

  void set_shots(std::uint64_t shots, const Random& random) override {
    shots_ = shots;
    random_ = random;
  }

  void set_parameters(std::span<const double> parameters) override {
    if (parameters.size() != parameter_gradient_.size()) {
      reject("the circuit has {} parameters, but {} values were given", parameter_gradient_.size(),
             parameters.size());
    }
    std::ranges::copy(parameters, std::span(point_).subspan(row_inputs_).begin());
  }

  void evaluate(std::size_t rows) override {
    for (std::size_t row = 0; row < rows; ++row) read_row(row);
  }

  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) override {
    std::ranges::fill(source_gradients_, 0);
    Vector weights(readout_block_ / kBlockRows);
    for (std::size_t row = 0; row < rows; ++row) {
      read_row(row);
      set_cotangents(row, 1);
      for (std::size_t i = 0; i < weights.size(); ++i)
        weights[i] = cotangents_[block_place(weights.size(), i, row)];
      const Vector gradient = estimator_.gradient(point_, weights, shots_, random_).values;
      for (std::size_t i = 0; i < row_inputs_; ++i)
        source_gradients_[block_place(row_inputs_, i, row)] = gradient[i];
      add_scaled(parameter_gradient_, 1, std::span(gradient).subspan(row_inputs_));
    }
  }

  void take_parameter_gradient(std::span<double> gradient) override {
    add_scaled(gradient, 1, parameter_gradient_);
    std::ranges::fill(parameter_gradient_, 0);
  }

 private:
  void read_row(std::size_t row) {
    for (std::size_t i = 0; i < row_inputs_; ++i) point_[i] = sources_[block_place(row_inputs_, i, row)];
    const Vector values = estimator_.readouts(point_, shots_, random_).values;
    for (std::size_t i = 0; i < values.size(); ++i) readouts_[block_place(values.size(), i, row)] = values[i];
  }

  Estimator estimator_;
  std::size_t row_inputs_;
  Vector point_;
  Vector parameter_gradient_;
  std::uint64_t shots_ = 0;
  Random random_{0, Purpose::shots};
};

}  // namespace qnag
