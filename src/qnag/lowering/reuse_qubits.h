#pragma once

#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag {

/// For a density matrix: reorders gates and noise so that qubits finish early, and resets each one that is
/// not read, to serve as a later one. Returns the new numbers of those that are `read`. The circuit has at
/// most kMostPackedQubits, and no event but noise.
std::vector<int> reuse_qubits(Circuit& circuit, Mask read);

}  // namespace qnag
