#pragma once

#include <deque>
#include <vector>

#include "qnag/methods/draws.h"
#include "qnag/methods/gpu/context.h"

namespace qnag::gpu {

/// Draws indices of a state on the card. The card adds the probabilities up in a tree, and the shots go down
/// it, so only the branches that get a shot are copied to the host.
class IndexSampler {
 public:
  explicit IndexSampler(GpuContext& context) : context_(context), picked_(context), probabilities_(context) {}

  /// The state has 2^bits amplitudes. No shots give probabilities.
  void sample(Handle state, int bits, std::uint64_t shots, Random& random, const Tally& tally);

 private:
  struct Level {
    Index nodes = 0;
    Handle memory = 0;  // the state itself, for the first level
  };
  struct Node {
    Index index = 0;
    std::uint64_t shots = 0;
  };

  void descend(std::size_t level, std::span<const Node> parents, Random& random, const Tally& tally);

  GpuContext& context_;
  std::vector<Level> levels_;
  std::deque<Memory> sums_;
  Memory picked_;
  Memory probabilities_;
};

}  // namespace qnag::gpu
