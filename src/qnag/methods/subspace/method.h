#pragma once

#include <array>
#include <optional>

#include "qnag/methods/method.h"
#include "qnag/methods/subspace/moves.h"

namespace qnag {

/// Stores only the amplitudes that have the counts of ones that the circuit conserves.
Assessment assess_subspace(const CircuitTask& task);
std::unique_ptr<Program> compile_subspace(const CircuitTask& task);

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
