#pragma once

#include <functional>
#include <string>

#include "qnag/base/random.h"
#include "qnag/methods/trajectories/ways.h"

namespace qnag::trajectories {

/// Both have '0' or '1': for each bit that was measured before the end, and for each qubit at the end.
using TallyShots =
    std::function<void(const std::string& bits, const std::string& outcomes, std::uint64_t shots)>;

/// Shots share one state for as long as they go the same way.
void take_shots(const Plan& plan, const WayTable& ways, std::uint64_t shots, Random& random,
                const TallyShots& tally);

}  // namespace qnag::trajectories
