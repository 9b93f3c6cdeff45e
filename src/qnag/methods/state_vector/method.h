#pragma once

// One pure state, with adjoint gradients: for a static circuit with no noise on its gates.

#include "qnag/methods/method.h"

namespace qnag {

Assessment assess_state_vector(const CircuitTask& task);
std::unique_ptr<Program> compile_state_vector(const CircuitTask& task);

/// For shots of expectations, from any method that keeps a pure state.
std::unique_ptr<Device> pure_device(const Circuit& separated, const std::vector<Pauli>& bases,
                                    Precision precision);

}  // namespace qnag
