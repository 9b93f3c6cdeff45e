#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// An exact matrix product state, for circuits in which few gates cross any cut of some line through the
/// qubits.
Assessment assess_chain(const CircuitTask& task);
std::unique_ptr<Program> compile_chain(const CircuitTask& task);

}  // namespace qnag
