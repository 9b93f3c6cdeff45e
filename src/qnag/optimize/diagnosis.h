#pragma once

#include "qnag/optimize/rule.h"

namespace qnag {

/// Whether the run has settled to within its tolerance. Every test is relative, so scaling the objective
/// changes nothing. `moved` is the length of the last step.
bool has_converged(const RunContext& run, double moved, bool searches);

/// Whether the value or the point has left every range in which a minimum could lie.
bool has_run_away(const RunState& state);

/// For a run that has ended: marks it as diverged, with the reason, if its steps blew up or the objective
/// has no minimum. Overshoot and oscillation are neither.
void diagnose(const RunContext& run, const Rule& rule, bool searches);

}  // namespace qnag
