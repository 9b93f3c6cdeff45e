#include "qnag/problems/training_loss.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace qnag {

TrainingLoss::TrainingLoss(Network network, const Hardware& hardware, FeatureMatrix features, Vector targets,
                           Team& team)
    : runner_(std::move(network), hardware, targets.size()),
      features_(std::move(features)),
      targets_(std::move(targets)),
      all_rows_(all_rows(targets_.size())),
      team_(team) {}

double TrainingLoss::sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) {
  // A minibatch is drawn with replacement, so it follows from the draw's number alone.
  RowList batch(draw.rows < all_rows_.size() ? draw.rows : 0);
  Random random(draw.seed, Purpose::minibatch, draw.number);
  for (std::size_t& row : batch) row = random.below(all_rows_.size());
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
        block.load(features_, rows.subspan(places.first, places.end - places.first), targets_);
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

double TrainingLoss::add_penalties(std::span<const double> point, std::span<double> gradient) const {
  const Network& network = runner_.network();
  double value = 0;
  for (const auto& [first, count, penalty] :
       {std::tuple{std::size_t{0}, network.encoder().weights(), network.encoder_penalty},
        {network.head_offset(), network.head().weights(), network.head_penalty}}) {
    if (penalty == 0) continue;
    const std::span weights = point.subspan(first, count);
    const double strength = penalty / static_cast<double>(all_rows_.size());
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
