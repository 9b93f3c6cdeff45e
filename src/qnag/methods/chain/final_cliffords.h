#pragma once

#include <optional>
#include <span>
#include <vector>

#include "qnag/circuit/observable.h"

namespace qnag::chain {

/// Gates and readouts that have the same expectations as some others.
struct Shortened {
  std::vector<Operation> operations;
  std::vector<Observable> readouts;
};

/// Moves the Clifford gates that end a circuit into its readouts, where they need no bond. Nothing if that
/// saves no two-qubit gate, or makes the terms much longer. The circuit has gates on one and two qubits.
std::optional<Shortened> absorb_final_cliffords(const Circuit& circuit, std::span<const Observable> readouts);

}  // namespace qnag::chain
