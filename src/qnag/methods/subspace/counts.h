#pragma once

// What follows from the counts of ones that a circuit conserves, apart from simulating it.

#include <array>
#include <optional>

#include "qnag/circuit/observable.h"
#include "qnag/methods/subspace/moves.h"

namespace qnag {

/// What is known of the states that have the counts that a circuit conserves.
struct Reach {
  bool conserves = false;
  std::optional<double> lowest_energy;  ///< nothing if finding it would take too long
};

/// It spends about `cycles` at most.
Reach reach_of(const Circuit& circuit, const Observable& observable, double cycles);

/// Whether the observable's matrix on these counts fits in memory, and a few products with it in `cycles`. If
/// so, the cost of building it is taken from those.
bool afford_eigenvalue(const subspace::ConservingCircuit& counts, const Observable& observable,
                       double& cycles);

/// Whether the circuit always has `ones[0]` ones in the lower half of its qubits, and `ones[1]` in the upper.
bool conserves_in_halves(const Circuit& circuit, std::array<int, 2> ones);

}  // namespace qnag
