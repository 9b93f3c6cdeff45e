#pragma once

#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// In vectors. Arrays a multiple of 4 KiB apart would compete for the same cache sets.
constexpr std::size_t kScratchStagger = 36;

/// A tile's lambda lies this many vectors after its psi, whatever the tile's size, so that one address
/// register serves both. The pages between them are never touched.
constexpr std::size_t kLambdaDistance = (std::size_t{2} << kMaxTileBits) + kScratchStagger;

}  // namespace qnag
