#pragma once

#include "qnag/methods/state_vector/passes/schedule.h"
#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// A rough cost of one row's value and gradient, good enough to rank plans.
double estimated_cycles(const Plan& plan, std::size_t rows);

/// Likewise from the steps alone, for a support of `bits` bits that fills 2^entry_bits entries.
double guessed_cycles(std::span<const Step> steps, int bits, int entry_bits);

}  // namespace qnag
