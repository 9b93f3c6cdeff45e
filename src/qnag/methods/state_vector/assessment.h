#pragma once

// What a whole state would cost, before any plan is made.

#include <span>

#include "qnag/lowering/lowered.h"
#include "qnag/methods/task.h"

namespace qnag {

/// From the gates alone, for a state of 2^bits amplitudes.
Cost cost_of_gates(const CircuitTask& task, int bits);

/// The least over some ways to lower a task of values. It sees what merges, and how small the support stays.
Cost cost_of_lowered(const CircuitTask& task, std::span<const Lowered> ways);

}  // namespace qnag
