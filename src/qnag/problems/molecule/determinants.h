#pragma once

// Single determinants, and the search for the one that a circuit starts from.

#include <optional>
#include <span>
#include <vector>

#include "qnag/problems/molecule/integrals.h"

namespace qnag {

/// The electrons in each orbital: 2, 1 or 0. Every unpaired one has spin up.
using Occupations = std::vector<int>;

/// The first orbitals are full, and the next hold the `spin` unpaired electrons.
Occupations in_first_orbitals(int orbitals, int electrons, int spin);

double energy_of(const Integrals& integrals, const Occupations& occupations);

/// The mean of the two spins' Fock matrices.
double fock(const Integrals& integrals, const Occupations& occupations, int p, int q);

/// Whether it is stationary and has the lowest orbitals filled, and these were not made for another
/// determinant.
bool is_hartree_fock_state(const Integrals& integrals, const Occupations& occupations);

/// Whether its Fock matrix is diagonal among orbitals of equal occupation, so that each has an energy.
bool is_canonical(const Integrals& integrals, const Occupations& occupations);

/// The orbitals by their occupation, and then by their Fock energy. Degenerate ones keep their order.
std::vector<int> by_energy(const Integrals& integrals, const Occupations& occupations);

/// The one that the orbitals were made for, if that is found and is no higher than `given`. Otherwise it is
/// the lowest that exchanges of two orbitals lead to.
Occupations best_determinant(const Integrals& integrals, const Occupations& given);

/// The lowest that is found whose unpaired electrons have this product of labels, which multiply by XOR.
std::optional<Occupations> best_determinant_of_irrep(const Integrals& integrals, const Occupations& given,
                                                     std::span<const int> labels, int irrep);

/// Exchanges orbitals until the Fock matrix is diagonal, and lowest on the full ones. That may raise the
/// energy. It is the determinant that the angles and checkpoints of format 2 refer to.
Occupations seek_diagonal_fock(const Integrals& integrals, Occupations occupations);

}  // namespace qnag
