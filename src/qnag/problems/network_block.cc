#include "qnag/problems/network_block.h"

#include <algorithm>
#include <array>
#include <utility>

namespace qnag {

NetworkBlock::Block::Block(const Network& network)
    : features(network.features * kBlockRows),
      targets(kBlockRows),
      weights(kBlockRows),
      outputs(network.outputs * kBlockRows),
      probabilities(outputs.size()),
      log_sums(kBlockRows),
      slopes(outputs.size()) {}

NetworkBlock::NetworkBlock(const Network& network, std::unique_ptr<BlockEvaluator> circuit)
    : network_(network),
      math_(block_math()),
      encoder_(network.encoder()),
      head_(network.head()),
      circuit_(std::move(circuit)) {}

void NetworkBlock::set_parameters(std::span<const double> parameters) {
  encoder_weights_ = parameters.data();
  head_weights_ = &parameters[network_.head_offset()];
  if (circuit_) circuit_->set_parameters(parameters.subspan(encoder_.size(), network_.circuit_parameters()));
}

void NetworkBlock::load(const FeatureMatrix& matrix, std::span<const std::size_t> rows,
                        std::span<const double> targets, std::span<const double> weights) {
  rows_ = rows.size();
  while (blocks_.size() < blocks_for(rows_)) blocks_.emplace_back(network_);
  if (circuit_) circuit_->reserve(rows_);
  for_each_block({0, rows_}, [&](std::size_t, std::size_t number, RowRange within) {
    Block& block = blocks_[number];
    std::array<const double*, kBlockRows> starts{};
    for (std::size_t r = 0; r < kBlockRows; ++r) {
      // Spare places repeat the last row, and count for nothing.
      const std::size_t row = rows[number * kBlockRows + std::min(r, within.end - 1)];
      starts[r] = &matrix.values[row * matrix.width];
      block.targets[r] = targets.empty() ? 0 : targets[row];
      block.weights[r] = weights.empty() ? 1 : weights[row];
    }
    math_.gather(starts.data(), matrix.width, block.features.data());
  });
}

void NetworkBlock::feed_circuit() {
  for_each_block({0, rows_}, [&](std::size_t, std::size_t number, RowRange within) {
    const BlockMatrix& features = blocks_[number].features;
    if (network_.has_encoder) {
      math_.forward(encoder_, encoder_weights_, features.data(), within, circuit_->inputs(number));
    } else {
      std::ranges::copy(features, circuit_->inputs(number));
    }
  });
}

// Sets the outputs and the loss's slopes. The kernels may redo earlier rows, so those are left as they were.
void NetworkBlock::run_head(std::size_t number, RowRange rows) {
  Block& block = blocks_[number];
  math_.forward(head_, head_weights_, head_inputs(number), rows, block.outputs.data());
  const bool softmax = network_.loss == Loss::cross_entropy;
  if (softmax)
    math_.softmax(head_.outputs, block.outputs.data(), rows, block.probabilities.data(),
                  block.log_sums.data());
  const double* const predicted = softmax ? block.probabilities.data() : block.outputs.data();
  BlockMatrix& slopes = block.slopes;
  for (std::size_t r = rows.first; r < rows.end; ++r) {
    const double factor = (softmax ? 1 : 2) * block.weights[r];
    for (std::size_t place = r; place < slopes.size(); place += kBlockRows)
      slopes[place] = factor * predicted[place];
    if (network_.loss == Loss::squared_error) {
      slopes[r] -= factor * block.targets[r];
    } else {
      slopes[at(static_cast<std::size_t>(block.targets[r]), r)] -= factor;
    }
  }
}

double NetworkBlock::add_row_loss(double loss, const Block& block, std::size_t r) const {
  if (network_.loss == Loss::cross_entropy)
    return loss + block.weights[r] *
                      (block.log_sums[r] - block.outputs[at(static_cast<std::size_t>(block.targets[r]), r)]);
  for (std::size_t place = r; place < block.slopes.size(); place += kBlockRows)
    loss += block.slopes[place] * block.slopes[place] / (4 * block.weights[r]);
  return loss;
}

double NetworkBlock::block_loss(std::size_t number, std::size_t rows) const {
  double loss = 0;
  for (std::size_t r = 0; r < rows; ++r) loss = add_row_loss(loss, blocks_[number], r);
  return loss;
}

void NetworkBlock::add_block_gradient(std::size_t number, double* gradient) const {
  const Block& block = blocks_[number];
  if (network_.has_encoder)
    math_.add_gradient(encoder_, block.features.data(), circuit_->input_gradients(number), gradient);
  math_.add_gradient(head_, head_inputs(number), block.slopes.data(), gradient + network_.head_offset());
}

// Returns the loss of all the blocks, and adds their gradient unless that is empty.
double NetworkBlock::add_up(std::span<double> gradient) {
  if (rows_ <= kBlockRows) {
    if (!gradient.empty()) add_block_gradient(0, gradient.data());
    return block_loss(0, rows_);
  }
  task_sums_.resize(tasks_for(rows_));
  for_each_block({0, rows_}, [&](std::size_t task, std::size_t number, RowRange within) {
    Vector& sums = task_sums_[task];
    if (number * kBlockRows == task * kTaskRows) sums.assign(gradient.size() + 1, 0);
    if (!gradient.empty()) add_block_gradient(number, sums.data());
    sums.back() += block_loss(number, within.end);
  });
  double loss = 0;
  for (const Vector& sums : task_sums_) {
    add_scaled(gradient, 1, sums);
    loss += sums.back();
  }
  return loss;
}

double NetworkBlock::forward() {
  if (circuit_) {
    feed_circuit();
    circuit_->evaluate(rows_);
  }
  for_each_block({0, rows_},
                 [this](std::size_t, std::size_t number, RowRange within) { run_head(number, within); });
  return add_up({});
}

double NetworkBlock::add_gradient(std::span<double> gradient) {
  if (rows_ % kBlockRows != 0) std::ranges::fill(blocks_[rows_ / kBlockRows].slopes, 0);
  const auto run_head_both_ways = [this](std::size_t first, std::size_t count) {
    for_each_block({first, first + count}, [this](std::size_t, std::size_t number, RowRange within) {
      run_head(number, within);
      if (circuit_)
        math_.backward(head_, head_weights_, blocks_[number].slopes.data(), within,
                       circuit_->cotangents(number));
    });
  };
  if (circuit_) {
    feed_circuit();
    circuit_->differentiate(rows_, run_head_both_ways);
  } else {
    run_head_both_ways(0, rows_);
  }
  return add_up(gradient);
}

void NetworkBlock::finish_gradient(std::span<double> gradient) {
  if (network_.circuit_parameters() > 0)
    circuit_->take_parameter_gradient(gradient.subspan(encoder_.size(), network_.circuit_parameters()));
}

}  // namespace qnag
