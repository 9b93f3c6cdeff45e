#include "qnag/problems/network_block.h"

#include <algorithm>
#include <array>
#include <utility>

namespace qnag {

NetworkBlock::NetworkBlock(const Network& network, std::unique_ptr<BlockEvaluator> circuit)
    : network_(network),
      math_(block_math()),
      encoder_(network.encoder()),
      head_(network.head()),
      circuit_(std::move(circuit)),
      features_(network.features * kBlockRows),
      targets_(kBlockRows),
      weights_(kBlockRows),
      outputs_(network.outputs * kBlockRows),
      probabilities_(outputs_.size()),
      log_sums_(kBlockRows),
      slopes_(outputs_.size()) {}

void NetworkBlock::set_parameters(std::span<const double> parameters) {
  encoder_weights_ = parameters.data();
  head_weights_ = &parameters[network_.head_offset()];
  if (circuit_) circuit_->set_parameters(parameters.subspan(encoder_.size(), network_.circuit_parameters()));
}

void NetworkBlock::load(const FeatureMatrix& matrix, std::span<const std::size_t> rows,
                        std::span<const double> targets, std::span<const double> weights) {
  rows_ = rows.size();
  std::array<const double*, kBlockRows> starts{};
  for (std::size_t r = 0; r < kBlockRows; ++r) {
    // Spare places repeat the last row, and count for nothing.
    const std::size_t row = rows[std::min(r, rows_ - 1)];
    starts[r] = &matrix.values[row * matrix.width];
    targets_[r] = targets.empty() ? 0 : targets[row];
    weights_[r] = weights.empty() ? 1 : weights[row];
  }
  math_.gather(starts.data(), matrix.width, features_.data());
}

void NetworkBlock::feed_circuit() {
  if (network_.has_encoder) {
    math_.forward(encoder_, encoder_weights_, features_.data(), {0, rows_}, circuit_->inputs());
  } else {
    std::ranges::copy(features_, circuit_->inputs());
  }
}

// Sets the outputs and the loss's slopes. The kernels may redo earlier rows, so those are left as they were.
void NetworkBlock::run_head(RowRange rows) {
  math_.forward(head_, head_weights_, head_inputs(), rows, outputs_.data());
  const bool softmax = network_.loss == Loss::cross_entropy;
  if (softmax) math_.softmax(head_.outputs, outputs_.data(), rows, probabilities_.data(), log_sums_.data());
  const double* const predicted = softmax ? probabilities_.data() : outputs_.data();
  for (std::size_t r = rows.first; r < rows.end; ++r) {
    const double factor = (softmax ? 1 : 2) * weights_[r];
    for (std::size_t at = r; at < slopes_.size(); at += kBlockRows) slopes_[at] = factor * predicted[at];
    if (network_.loss == Loss::squared_error) {
      slopes_[r] -= factor * targets_[r];
    } else {
      slopes_[static_cast<std::size_t>(targets_[r]) * kBlockRows + r] -= factor;
    }
  }
}

double NetworkBlock::add_row_loss(double loss, std::size_t r) const {
  if (network_.loss == Loss::cross_entropy)
    return loss +
           weights_[r] * (log_sums_[r] - outputs_[static_cast<std::size_t>(targets_[r]) * kBlockRows + r]);
  for (std::size_t at = r; at < slopes_.size(); at += kBlockRows)
    loss += slopes_[at] * slopes_[at] / (4 * weights_[r]);
  return loss;
}

double NetworkBlock::summed_loss() const {
  double loss = 0;
  for (std::size_t r = 0; r < rows_; ++r) loss = add_row_loss(loss, r);
  return loss;
}

double NetworkBlock::forward() {
  if (circuit_) {
    feed_circuit();
    circuit_->evaluate(rows_);
  }
  run_head({0, rows_});
  return summed_loss();
}

double NetworkBlock::add_gradient(std::span<double> gradient) {
  if (rows_ < kBlockRows) std::ranges::fill(slopes_, 0);
  if (circuit_) {
    feed_circuit();
    circuit_->differentiate(rows_, [this](std::size_t first, std::size_t count) {
      run_head({first, first + count});
      math_.backward(head_, head_weights_, slopes_.data(), {first, first + count}, circuit_->cotangents());
    });
    if (network_.has_encoder)
      math_.add_gradient(encoder_, features_.data(), circuit_->input_gradients(), gradient.data());
  } else {
    run_head({0, rows_});
  }
  math_.add_gradient(head_, head_inputs(), slopes_.data(), &gradient[network_.head_offset()]);
  return summed_loss();
}

void NetworkBlock::finish_gradient(std::span<double> gradient) {
  if (network_.circuit_parameters() > 0)
    circuit_->take_parameter_gradient(gradient.subspan(encoder_.size(), network_.circuit_parameters()));
}

}  // namespace qnag
