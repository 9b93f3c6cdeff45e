#pragma once

#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// A rough cost of one row's value and gradient, good enough to rank plans.
double estimated_cycles(const Plan& plan, std::size_t rows);

}  // namespace qnag
