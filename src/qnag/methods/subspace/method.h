#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// Stores only the amplitudes that have the counts of ones that the circuit conserves.
Offer assess_subspace(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
