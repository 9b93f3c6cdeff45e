#pragma once

#include <functional>
#include <span>
#include <vector>

#include "qnag/base/random.h"
#include "qnag/methods/chain/site.h"

namespace qnag::chain {

/// Receives a 0 or a 1 for each site, and how often that came.
using TallySites = std::function<void(const std::vector<std::uint8_t>& values, double count)>;

/// Measures the sites in turn. Shots that have agreed so far share their work.
void sample(std::span<const Site> sites, std::span<const double> angles, std::uint64_t shots, Random& random,
            const TallySites& tally);

}  // namespace qnag::chain
