#pragma once

#include <optional>

#include "qnag/optimize/rule.h"

namespace qnag {

/// For a run whose steps gain no more: a point some way off that is clearly lower, if one is found. It looks
/// along the variables whose slope has hardly fallen, as one on a far larger scale than the others has not,
/// and along the direction of least curvature, which leads off a saddle. Its evaluations are not counted.
std::optional<Vector> find_escape(const RunContext& run);

}  // namespace qnag
