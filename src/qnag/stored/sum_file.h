#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/problems/objective_sum.h"

namespace qnag {

/// A sum as a checkpoint holds it (docs/formats.md). One with a term of the caller's own is refused.
Json sum_to_json(const ObjectiveSum& sum);
ObjectiveSum sum_from_json(const Json& json, const std::string& source);

}  // namespace qnag
