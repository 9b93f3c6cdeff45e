#pragma once

// Orders that begin each qubit late and finish it early, so that few are held at once.

#include <span>
#include <vector>

#include "qnag/base/wide_mask.h"
#include "qnag/circuit/circuit.h"

namespace qnag::mixed {

/// The search takes the cube of the qubits, over the bits of a word, so above this they keep their order.
constexpr int kMaxOrderedQubits = 1024;

/// `needs` has, for each qubit, those that must have begun before it can finish. The one that finishes next
/// needs the fewest new ones.
std::vector<int> finishing_order(std::span<const WideMask> needs);

/// Moves gates past those that they commute with, as the edges of QAOA do. The circuit is static and has no
/// noise.
void reorder_commuting_gates(Circuit& circuit);

}  // namespace qnag::mixed
