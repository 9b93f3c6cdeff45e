#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// A pure state for each way that noise and measurements can go. It runs any circuit, but only by shots.
Offer assess_trajectories(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
