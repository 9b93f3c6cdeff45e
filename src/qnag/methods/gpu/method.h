#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// State vectors on a GPU.
Offer assess_gpu(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
