#include "qnag/methods/gpu/sampler.h"

#include <algorithm>

#include "qnag/base/interrupt.h"

namespace qnag::gpu {
namespace {

constexpr Index kFan = 1U << kFanBits;
constexpr std::size_t kNodesAtOnce = 1 << 14;

}  // namespace

void IndexSampler::sample(Handle state, int bits, std::uint64_t shots, Random& random, const Tally& tally) {
  levels_ = {{bit(bits), state}};
  for (std::size_t level = 0; levels_[level].nodes > kFan; ++level) {
    const Level below = levels_[level];
    if (sums_.size() == level) sums_.emplace_back(context_);
    sums_[level].reserve(below.nodes / kFan * sizeof(double));
    levels_.push_back({below.nodes / kFan, *sums_[level]});
    context_.launch_for_each(Kernel::add_up_probabilities, below.nodes / kFan, unsigned{kFan},
                             level == 0 ? 1U : 0U, below.memory, below.memory, *sums_[level]);
  }
  const Node root{0, shots};
  descend(levels_.size() - 1, {&root, 1}, random, tally);
}

// Shares each parent's shots among its children, which are on this level.
void IndexSampler::descend(std::size_t level, std::span<const Node> parents, Random& random,
                           const Tally& tally) {
  const Level& own = levels_[level];
  const Index children = std::min(kFan, own.nodes);
  const Index stride = own.nodes / children;
  for (std::size_t first = 0; first < parents.size(); first += kNodesAtOnce) {
    abandon_if_overdue();
    const auto some = parents.subspan(first, std::min(kNodesAtOnce, parents.size() - first));
    std::vector<Index> indices(some.size());
    std::ranges::transform(some, indices.begin(), &Node::index);
    picked_.assign(indices);
    std::vector<double> weights(some.size() * children);
    probabilities_.reserve(weights.size() * sizeof(double));
    context_.launch_for_each(Kernel::pick_probabilities, weights.size(), static_cast<unsigned>(children),
                             stride, *picked_, level == 0 ? 1U : 0U, own.memory, own.memory, *probabilities_);
    probabilities_.read(0, weights);

    std::vector<Node> next;
    for (std::size_t i = 0; i < some.size(); ++i) {
      draw_counts(std::span(weights).subspan(i * children, children), some[i].shots, random,
                  [&](Mask child, double count) {
                    const Index index = some[i].index + child * stride;
                    if (level == 0) return tally(index, count);
                    next.push_back({index, some[i].shots == 0 ? 0 : static_cast<std::uint64_t>(count)});
                  });
    }
    if (level > 0) descend(level - 1, next, random, tally);
  }
}

}  // namespace qnag::gpu
