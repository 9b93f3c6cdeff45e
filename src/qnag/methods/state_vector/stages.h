#pragma once

// The steps of a pass, as the kernels take them.

#include <optional>
#include <span>
#include <vector>

#include "qnag/methods/state_vector/kernels/kernels.h"
#include "qnag/methods/state_vector/tile_space.h"

namespace qnag {

/// In these, entries from 2^bits on are zero. Those that take it by reference raise it as their flips need.
TurnStage turn_stage(TileSpace& space, const Step& step, const Kernels& kernels, int& bits);
ControlledStage controlled_stage(TileSpace& space, const Rotation& rotation, int& bits);

/// Nothing if they make only a global phase, which the plan does not keep.
std::optional<Stage> phase_stage(TileSpace& space, const Step& step, int bits);

/// The terms of `readouts`, already in the frame, in the coordinates of a support whose lowest `lane_bits`
/// are in the lanes.
ReadoutTerms group_readout_terms(const Span& support, int lane_bits, std::span<const PauliSum> readouts,
                                 bool is_real = false);

}  // namespace qnag
