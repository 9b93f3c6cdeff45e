#pragma once

#include <span>
#include <vector>

#include "qnag/engine/passes/schedule.h"
#include "qnag/engine/plan.h"

namespace qnag {

/// Appends a pass that runs `steps` to the plan, and extends the plan's support by their flips.
void append_pass(Plan& plan, std::vector<Step> steps, bool narrow);

/// The terms of `readouts`, already in the frame, in the coordinates of a support whose lowest `lane_bits`
/// are in the lanes.
ReadoutTerms group_readout_terms(const Span& support, int lane_bits, std::span<const PauliSum> readouts);

}  // namespace qnag
