#pragma once

// Fractional powers of a gate of one qubit, on the principal branch: each eigenvalue's phase is in (-pi, pi].

#include <span>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag {

/// Gates on `qubit` that equal `operations` raised to each of `powers` in turn. Empty if that has no closed
/// form, which is when they depend on an input and are not a single rotation or phase.
std::vector<Operation> raise_to_powers(std::span<const Operation> operations, std::span<const double> powers,
                                       int qubit, ExprGraph& angles);

}  // namespace qnag
