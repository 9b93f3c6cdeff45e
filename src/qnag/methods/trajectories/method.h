#pragma once

// A pure state for each way that noise and measurements can go. It runs any circuit, but only by shots.

#include "qnag/methods/method.h"

namespace qnag {

Assessment assess_trajectories(const CircuitTask& task);
std::unique_ptr<Program> compile_trajectories(const CircuitTask& task);

/// It throws if the state would not fit.
std::unique_ptr<Meter> trajectory_meter(const SharedExperiment& experiment);

}  // namespace qnag
