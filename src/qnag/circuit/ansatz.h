#pragma once

#include <cstddef>
#include <string_view>

#include "qnag/circuit/circuit.h"

namespace qnag {

/// The default classifier's circuit: RY then RZ on each qubit, a CZ ring between layers, and no last RZ.
/// Every angle is an input of its own.
Circuit ring_classifier_circuit(int qubits, int layers);

/// Appends Qiskit's "efficient-su2" (RY, RZ) or "real-amplitudes" (RY) with its default, reverse linear
/// entanglement: `layers` repetitions and a last layer of rotations, each with a new input.
void append_ansatz(Circuit& circuit, std::string_view name, int layers);

/// Qiskit's ZZ feature map with full entanglement, on one qubit and one input for each feature.
Circuit zz_feature_map(int features, int repetitions);

/// Prepares the state proportional to (x_0, ..., x_{features - 1}, 1, 0, ...) for features that are not
/// negative. The 1 keeps a row's length from being lost.
Circuit amplitude_encoding(std::size_t features);

}  // namespace qnag
