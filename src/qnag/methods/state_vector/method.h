#pragma once

// One pure state, with adjoint gradients: for a static circuit with no noise on its gates.

#include "qnag/methods/method.h"

namespace qnag {

Assessment assess_state_vector(const CircuitTask& task);
std::unique_ptr<Program> compile_state_vector(const CircuitTask& task);

/// Shots of expectations from the whole state. Up to this many qubits, no other way is quicker.
constexpr int kQubitsOfCheapShots = 18;
std::unique_ptr<Meter> pure_meter(const Experiment& experiment);

}  // namespace qnag
