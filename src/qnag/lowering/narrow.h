#pragma once

// Circuits on only the qubits that matter, numbered from 0 in their old order. Inputs and classical bits stay
// as they are. A circuit that needs all its qubits is not changed.

#include <cstdint>
#include <span>
#include <vector>

#include "qnag/circuit/output.h"
#include "qnag/circuit/readout_errors.h"

namespace qnag {

/// Qubit q becomes `numbers[q]`, of so many in all.
void renumber_qubits(Circuit& circuit, std::span<const int> numbers, int qubits);

/// Gives gates one angle where they spell the same expression, so that their rotations can merge or cancel.
void merge_equal_angles(Circuit& circuit);

/// What becomes of an idle qubit that is read as X or Y, or misread, and so differs from shot to shot.
enum class RandomIdleQubits : std::uint8_t { averaged, kept };

/// Keeps the light cone of the readouts. Where that is wide, factors on qubits that no gate of it touches are
/// replaced by their means, as they are misread. Of outputs, only probabilities have a light cone.
/// Returns whether a random qubit was averaged, so that shots of what is left would scatter too little.
bool narrow_to_readouts(Circuit& circuit, std::vector<Observable>& readouts, std::vector<Output>& outputs,
                        ReadoutErrors& readout_errors,
                        RandomIdleQubits random_idle = RandomIdleQubits::averaged);

/// Keeps the light cone of the measurements. All idle qubits that are measured become one.
void narrow_to_bits(Circuit& circuit);

/// Keeps every gate and no event. Returns the old number of each qubit that is left.
std::vector<int> drop_idle_qubits(Circuit& circuit);

/// On only the qubits that it names.
Observable without_gaps(Observable observable);

}  // namespace qnag
