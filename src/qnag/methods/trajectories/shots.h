#pragma once

#include "qnag/methods/sampler.h"
#include "qnag/methods/trajectories/ways.h"

namespace qnag::trajectories {

/// Shots share one state for as long as they go the same way.
void take_shots(const Plan& plan, const WayTable& ways, std::uint64_t shots, Random& random,
                const TallyShots& tally);

}  // namespace qnag::trajectories
