#include <cmath>

#include "qnag/problems/molecule/fcidump.h"
#include "target.h"

void qnag::fuzz::read(std::string_view text) {
  constexpr int kQuickOrbitals = 6;
  const Molecule molecule = parse_fcidump(text, "fuzz").molecule();
  if (molecule.orbitals() > kQuickOrbitals) return;
  must_succeed([&] {
    const Molecule again = parse_fcidump(print_fcidump(molecule), "written").molecule();
    check(again.electrons() == molecule.electrons() && again.spin() == molecule.spin());
    check(std::isfinite(again.start_energy()));
    require_within(molecule.hamiltonian(), molecule.uccsd());
  });
}
