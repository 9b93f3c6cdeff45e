#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// Evaluates each term on a state vector of its own light cone.
Assessment assess_light_cone(const CircuitTask& task);
std::unique_ptr<Program> compile_light_cone(const CircuitTask& task);

}  // namespace qnag
