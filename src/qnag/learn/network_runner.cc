#include "qnag/learn/network_runner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "qnag/learn/tanh_layer.h"
#include "qnag/simulate/row_loop.h"

namespace qnag {

NetworkRunner::NetworkRunner(Network network, const SimulatorOptions& simulator, std::size_t rows)
    : network_(std::move(network)), simulator_(simulator) {
  row_cycles_ = 50 + static_cast<double>(network_.size()) / 2;
  if (!network_.circuit) return;
  simulation_.emplace(*network_.circuit, network_.readouts, simulator, Usage{network_.row_inputs, rows});
  row_cycles_ += simulation_->nominal_cycles();
}

bool NetworkRunner::has_exact_value() const { return !simulation_ || simulation_->has_exact_value(); }

std::uint64_t NetworkRunner::circuits_for_gradient() {
  if (!circuits_for_gradient_)
    circuits_for_gradient_ = simulation_.value().estimator().circuits_for_gradient();
  return *circuits_for_gradient_;
}

std::size_t NetworkRunner::block_rows() const {
  if (simulation_ && simulation_->cost().rows_at_once > kBlockRows) {
    const std::size_t affordable = (std::size_t{1} << 25U) / (network_.features + 3 * network_.outputs);
    return std::clamp(std::bit_floor(affordable), kBlockRows, simulation_->cost().rows_at_once);
  }
  // Costly rows come in short blocks, so that a small table still spreads evenly over threads and ranks.
  return row_cycles_ > 1e5 ? 8 : kBlockRows;
}

std::size_t NetworkRunner::parts(std::size_t rows) const {
  const double least_part_cycles = 18'000 + 100 * static_cast<double>(network_.size());
  const std::size_t most =
      std::clamp<std::size_t>((std::size_t{1} << 22U) / network_.size(), 16, 1024);  // each has a gradient
  const auto worthwhile =
      static_cast<std::size_t>(std::min(1e9, static_cast<double>(rows) * row_cycles_ / least_part_cycles));
  const std::size_t evenly_shared = worthwhile < 8 ? std::bit_floor(worthwhile) : worthwhile;
  return std::max<std::size_t>(1, std::min({(rows + block_rows() - 1) / block_rows(), evenly_shared, most}));
}

std::vector<NetworkBlock>& NetworkRunner::blocks(bool sampled, std::size_t count) {
  std::vector<NetworkBlock>& made = sampled ? sampled_blocks_ : exact_blocks_;
  while (made.size() < count) {
    std::unique_ptr<BlockEvaluator> circuit;
    if (simulation_) {
      circuit = sampled ? simulation_->sampled_evaluator() : simulation_->evaluator();
    } else if (network_.has_encoder) {
      circuit = std::make_unique<TanhLayer>(network_.row_inputs);
    }
    made.emplace_back(network_, std::move(circuit));
  }
  return made;
}

void NetworkRunner::for_each_block(std::span<const double> parameters, std::size_t rows, RowRange parts,
                                   const Draw& draw, const Work& work) {
  if (rows == 0) return;
  const bool sampled = simulation_ && draw.shots > 0;
  const bool wide = simulation_ && simulation_->cost().fills_threads;
  const std::size_t workers = wide ? 1 : std::min<std::size_t>(thread_count(), parts.end - parts.first);
  std::vector<NetworkBlock>& team = blocks(sampled, workers);
  std::vector<char> ready(workers);
  for_each_row_block({rows, block_rows(), this->parts(rows)}, parts, !wide, [&](const RowBlock& own) {
    NetworkBlock& block = team[own.worker];
    if (std::exchange(ready[own.worker], 1) == 0) block.set_parameters(parameters);
    if (sampled)
      block.circuit()->set_shots(draw.shots, Random(draw.seed, Purpose::shots, draw.number, own.number));
    work(block, own.part, own.rows, own.ends_part);
  });
}

}  // namespace qnag
