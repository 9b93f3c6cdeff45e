#pragma once

#include <vector>

#include "qnag/methods/state_vector/passes/schedule.h"

namespace qnag::gpu {

/// Rotations, in order, whose flips a thread's members can span.
struct SweepDraft {
  Span flips;
  std::vector<const Rotation*> rotations;
};

/// Orders the rotations of a tile into few sweeps. Phases that nothing in the tile waits for may be left to a
/// last draft with no flips.
std::vector<SweepDraft> draft_sweeps(const TileWork& work, int qubits);

}  // namespace qnag::gpu
