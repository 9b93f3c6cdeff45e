#pragma once

// Plain data for the report's panels, thinned so that a page stays small however long the run.

#include <string>
#include <vector>

#include "qnag/base/json.h"
#include "qnag/circuit/circuit.h"
#include "qnag/optimize/objective.h"
#include "qnag/optimize/state.h"
#include "qnag/report/result.h"

namespace qnag {

/// At most `most` of the indices below `count`: all of the first ones, then evenly spaced, and the last.
std::vector<std::size_t> thinned(std::size_t count, std::size_t most);

/// The values with six digits, which is all that a chart can show.
Json rounded(const Vector& values);

/// `count` evenly spaced numbers, a little past both ends.
Vector axis_around(double low, double high, std::size_t count, double margin);

/// The history of one run. `keys` are the same result as result.json has it.
Json run_panel(const std::string& label, const RunState& run, const RunResult& result, const Json& keys);

/// The objective of one or two parameters on a grid around the runs' paths.
Json landscape_panel(Objective& objective, const std::vector<std::string>& names,
                     const std::vector<const RunState*>& runs, std::size_t max_points, double least_span = 0);

/// An angle as text that is short enough for a drawing.
std::string angle_label(const Circuit& circuit, Expr angle);

/// The first few hundred gates of a circuit that has no noise, and perhaps its measurements and resets.
Json circuit_panel(const Circuit& circuit, bool with_events = false);

}  // namespace qnag
