#pragma once

#include "qnag/circuit/circuit.h"

namespace qnag {

/// Appends a standard gate of three or more qubits, with no added control, as gates of one and two. They are
/// those of Qiskit's definition, so that noise lands as it does in Aer. Returns whether the gate has one.
bool append_standard_definition(const Operation& operation, Circuit& circuit);

}  // namespace qnag
