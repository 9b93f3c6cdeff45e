#include "qnag/learn/training_loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace qnag {

TrainingLoss::TrainingLoss(Network network, const SimulatorOptions& simulator, FeatureMatrix features,
                           Vector targets, Vector weights, Team& team)
    : runner_(std::move(network), simulator, targets.size()),
      features_(std::move(features)),
      targets_(std::move(targets)),
      weights_(std::move(weights)),
      running_weights_(weights_.size()),
      penalty_(runner_.network().penalty),
      all_rows_(all_rows(targets_.size())),
      team_(team) {
  double mean = 0;
  for (const double weight : weights_) mean += weight / static_cast<double>(weights_.size());
  for (double& weight : weights_) weight = std::max(weight / mean, 1e-100);
  std::partial_sum(weights_.begin(), weights_.end(), running_weights_.begin());
}

// It is drawn with replacement, so it follows from the draw's number alone. A row's chance is its weight.
RowList TrainingLoss::minibatch(const Draw& draw) const {
  RowList batch(draw.rows < all_rows_.size() ? draw.rows : 0);
  Random random(draw.seed, Purpose::minibatch, draw.number);
  for (std::size_t& row : batch) {
    row = weights_.empty()
              ? random.below(all_rows_.size())
              : std::ranges::lower_bound(running_weights_, random.uniform(0, running_weights_.back())) -
                    running_weights_.begin();
  }
  return batch;
}

double TrainingLoss::sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) {
  const RowList batch = minibatch(draw);
  const std::span<const double> weights = batch.empty() ? weights_ : std::span<const double>();
  const std::span<const std::size_t> rows = batch.empty() ? all_rows_ : batch;

  // Each part's sums: the gradient, then the loss, then a gap so that no two threads write to one cache line.
  const std::size_t parts = runner_.parts(rows.size());
  const std::size_t stride = gradient.size() + 16;
  part_sums_.resize(parts * stride);
  const auto sums_of = [&](std::size_t part) {
    return std::span(part_sums_).subspan(part * stride, gradient.size() + 1);
  };
  const RowRange mine{team_.share_start(parts, team_.rank()), team_.share_start(parts, team_.rank() + 1)};
  std::vector<char> begun(parts);
  runner_.for_each_block(
      point, rows.size(), mine, draw, [&](NetworkBlock& block, std::size_t part, RowRange places, bool last) {
        const std::span<double> sums = sums_of(part);
        if (begun[part] == 0) std::ranges::fill(sums, 0);
        begun[part] = 1;
        block.load(features_, rows.subspan(places.first, places.end - places.first), targets_, weights);
        sums.back() += gradient.empty() ? block.forward() : block.add_gradient(sums);
        if (last && !gradient.empty()) block.finish_gradient(sums);
      });
  team_.complete(part_sums_, parts);

  const bool summed = runner_.network().loss == Loss::one_hot_squares;
  const double share = static_cast<double>(summed ? all_rows_.size() : 1) / static_cast<double>(rows.size());
  double loss = 0;
  std::ranges::fill(gradient, 0);
  for (std::size_t part = 0; part < parts; ++part) {
    loss += share * sums_of(part).back();
    add_scaled(gradient, share, sums_of(part));
  }
  return loss + add_penalties(point, gradient);
}

Vector TrainingLoss::row_losses(std::span<const double> point) {
  Vector losses(all_rows_.size());
  runner_.for_each_block(point, losses.size(), {0, runner_.parts(losses.size())}, {},
                         [&](NetworkBlock& block, std::size_t, RowRange places, bool) {
                           block.load(features_,
                                      std::span(all_rows_).subspan(places.first, places.end - places.first),
                                      targets_);
                           block.forward();
                           for (std::size_t row = places.first; row < places.end; ++row)
                             losses[row] = block.row_loss(row - places.first);
                         });
  return losses;
}

double TrainingLoss::add_penalties(std::span<const double> point, std::span<double> gradient) const {
  const Network& network = runner_.network();
  const Penalty& penalty = is_warming_up_ ? network.warm_up_penalty : penalty_;
  const auto rows = static_cast<double>(all_rows_.size());
  double value = 0;
  constexpr double kRounding = 0.1;  // of the corner that |w| has at zero
  const std::size_t angles = network.encoder().outputs;
  for (std::size_t first = 0; first < network.encoder().weights() && penalty.columns > 0; first += angles) {
    const std::span weights = point.subspan(first, angles);
    const double length = std::sqrt(dot(weights, weights) + kRounding * kRounding);
    value += penalty.columns / rows * (length - kRounding);
    if (!gradient.empty())
      add_scaled(gradient.subspan(first, angles), penalty.columns / rows / length, weights);
  }
  for (const auto& [first, count, ridge] :
       {std::tuple{std::size_t{0}, network.encoder().weights(), penalty.encoder},
        {network.head_offset(), network.head().weights(), penalty.head}}) {
    if (ridge == 0) continue;
    const std::span weights = point.subspan(first, count);
    const double strength = ridge / rows;
    value += strength * dot(weights, weights) / 2;
    if (!gradient.empty()) add_scaled(gradient.subspan(first, count), strength, weights);
  }
  return value;
}

std::uint64_t TrainingLoss::shots_taken(const Draw& draw, bool with_gradient) {
  if (draw.shots == 0) return 0;
  const std::size_t rows = draw.rows > 0 ? std::min(draw.rows, all_rows_.size()) : all_rows_.size();
  return draw.shots * rows * (1 + (with_gradient ? runner_.circuits_for_gradient() : 0));
}

}  // namespace qnag
