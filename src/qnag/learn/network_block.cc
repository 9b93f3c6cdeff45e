#include "qnag/learn/network_block.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace qnag {

NetworkBlock::Block::Block(const Network& network)
    : features(network.features * kBlockRows),
      targets(kBlockRows),
      weights(kBlockRows),
      outputs(network.outputs * kBlockRows),
      probabilities(outputs.size()),
      losses(kBlockRows),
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
      block.weights[r] = r >= within.end ? 0 : weights.empty() ? 1 : weights[row];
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

// Sets the outputs, the losses and their slopes.
void NetworkBlock::run_head(std::size_t number, RowRange rows) {
  Block& block = blocks_[number];
  math_.forward(head_, head_weights_, head_inputs(number), rows, block.outputs.data());
  if (network_.loss == Loss::cross_entropy) {
    return math_.cross_entropy(
        {head_.outputs, block.outputs.data(), block.targets.data(), block.weights.data(),
         block.probabilities.data(), block.losses.data(), block.slopes.data()},
        rows);
  }
  const bool is_one_hot = network_.loss != Loss::squared_error;
  for (std::size_t r = rows.first; r < rows.end; ++r) {
    block.losses[r] = 0;
    for (std::size_t i = 0; i < head_.outputs; ++i) {
      const double wanted = !is_one_hot                                  ? block.targets[r]
                            : block.targets[r] == static_cast<double>(i) ? 1
                                                                         : 0;
      const double error = block.outputs[at(i, r)] - wanted;
      block.slopes[at(i, r)] = 2 * block.weights[r] * error;
      block.losses[r] += block.weights[r] * error * error;
    }
  }
}

double NetworkBlock::block_loss(std::size_t number, std::size_t rows) const {
  const double* const losses = blocks_[number].losses.data();
  return std::reduce(losses, losses + rows);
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
