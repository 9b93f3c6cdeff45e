#pragma once

// The whole mixed state: exact under noise, on few qubits.

#include "qnag/methods/method.h"

namespace qnag {

constexpr int kMostDensityQubits = 12;

Assessment assess_density_matrix(const CircuitTask& task);
std::unique_ptr<Program> compile_density_matrix(const CircuitTask& task);

std::unique_ptr<Meter> density_meter(const Experiment& experiment);

}  // namespace qnag
