#include <cmath>

#include "qnag/problems/molecule.h"
#include "target.h"

void qnag::fuzz::read(std::string_view text) {
  constexpr int kQuickOrbitals = 6;
  const Molecule molecule = parse_fcidump(text, "fuzz");
  if (molecule.orbitals() > kQuickOrbitals) return;
  must_succeed([&] {
    const Molecule again = parse_fcidump(print_fcidump(molecule), "written");
    check(again.electrons() == molecule.electrons() && again.spin() == molecule.spin());
    check(std::isfinite(again.hartree_fock_energy()));
    require_within(molecule.hamiltonian(), molecule.uccsd());
  });
}
