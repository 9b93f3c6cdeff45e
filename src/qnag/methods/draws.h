#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "qnag/base/random.h"
#include "qnag/base/wide_mask.h"
#include "qnag/circuit/readout_errors.h"

namespace qnag {

constexpr std::uint64_t kMaxShots = 1'000'000'000'000;

/// Receives an outcome and how often it came.
using Tally = std::function<void(Mask outcome, double count)>;

/// Shares `shots` among indices at random, by `weights`, in time that does not grow with many shots.
/// With no shots, each index gets its weight: the limit of infinitely many.
void draw_counts(std::span<const double> weights, std::uint64_t shots, Random& random, const Tally& tally);

using TallyOutcomes = std::function<void(const WideMask& outcome, double count)>;

/// Passes equal shots on, with each of these places misread by its own error.
void misread(const WideMask& outcome, double count, std::span<const int> places, const ReadoutErrors& errors,
             Random& random, const TallyOutcomes& tally);

}  // namespace qnag
