#pragma once

#include <span>
#include <vector>

#include "qnag/engine/passes/schedule.h"
#include "qnag/engine/plan.h"

namespace qnag {

/// Appends a pass that runs `steps` to the plan, and extends the plan's support by their flips.
void append_pass(Plan& plan, std::vector<Step> steps, bool narrow);

/// The terms of `readouts`, already in the plan's frame, in the coordinates of its support.
ReadoutTerms group_readout_terms(const Plan& plan, std::span<const PauliSum> readouts);

}  // namespace qnag
