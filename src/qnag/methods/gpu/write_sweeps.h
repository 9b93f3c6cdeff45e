#pragma once

#include <map>
#include <span>

#include "qnag/methods/gpu/draft_sweeps.h"
#include "qnag/methods/gpu/tile.h"

namespace qnag::gpu {

/// The place of each of a plan's angles.
using AngleNumbers = std::map<AffineExpr, unsigned>;

/// Writes the sweeps, turns and terms of the plan's last pass, before which its support had `known_bits`.
void write_sweeps(DevicePlan& plan, AngleNumbers& angle_numbers, const Tile& tile, int known_bits,
                  std::span<const SweepDraft> drafts);

}  // namespace qnag::gpu
