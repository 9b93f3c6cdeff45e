#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// A matrix product state that is never truncated: for pure circuits with few gates across each cut of a
/// line.
Offer assess_chain(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
