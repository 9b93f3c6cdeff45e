#pragma once

#include "qnag/problems/energy.h"
#include "qnag/problems/molecule/molecule.h"

namespace qnag {

/// Angles of the molecule's UCCSD, which is the problem's circuit, from those of another calculation. An SCF
/// gives each orbital either sign, so this is the lowest of three points: the angles as given, the angles for
/// the signs that fit this molecule best, and zeros.
Vector fit_orbital_signs(const Molecule& molecule, const EnergyProblem& problem, const Vector& angles);

}  // namespace qnag
