#pragma once

// The exact energy that a molecule's result is judged by.

#include <optional>

#include "qnag/problems/molecule/molecule.h"

namespace qnag {

struct LowerState {
  double energy = 0;
  std::optional<int> spin;  ///< 2S, unless states of several spins are degenerate there
};

struct FullCi {
  std::optional<double> energy;     ///< nothing if finding it would take too long
  bool is_of_one_symmetry = false;  ///< whether the molecule's spin has states of others
  /// A determinant that could be a start too, if the state has far more of it than of the molecule's own.
  std::optional<Occupations> better_start;
  std::optional<LowerState> lower;  ///< of another spin or symmetry, if one was found
};

/// The lowest state of the molecule's spin and, with `keeps_symmetry`, of its start's spatial symmetry.
/// `hamiltonian` is the molecule's. It spends about `cycles` at most.
FullCi full_ci(const Molecule& molecule, const Observable& hamiltonian, bool keeps_symmetry, double cycles);

}  // namespace qnag
