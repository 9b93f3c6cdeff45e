#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// Each term on its own light cone, which another method runs.
Offer assess_light_cone(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
