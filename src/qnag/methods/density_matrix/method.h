#pragma once

// The whole mixed state: exact under noise, resets and conditions, while few qubits are held at once.

#include "qnag/methods/density_matrix/plan.h"
#include "qnag/methods/method.h"

namespace qnag {

Assessment assess_density_matrix(const CircuitTask& task);
std::unique_ptr<Program> compile_density_matrix(const CircuitTask& task);

/// Null if its bases need too large a state.
std::unique_ptr<Meter> density_meter(const Experiment& experiment);

}  // namespace qnag
