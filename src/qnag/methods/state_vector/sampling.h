#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// For a task of samples with no channel. Only counts may have transforms, resets or mid-circuit
/// measurements.
Maker<Sampler> state_vector_samplers(const CircuitTask& task);

}  // namespace qnag
