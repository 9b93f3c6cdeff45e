#include "bindings.h"
#include "qnag/base/error.h"
#include "qnag/base/files.h"
#include "qnag/problems/molecule/fcidump.h"

namespace qnag::python {
namespace {

Integrals integrals_of(double core, const InArray& one, const InArray& two) {
  const auto n = static_cast<int>(one.shape(0));
  Integrals integrals(n);
  if (one.size() != one.shape(0) * n || two.size() != one.size() * one.size())
    reject("the integrals of n orbitals must have the shapes (n, n) and (n, n, n, n)");
  integrals.core = core;
  integrals.for_each_two([&](int p, int q, int r, int s) {
    integrals.one(p, q) = one.data()[p * n + q];
    integrals.two(p, q, r, s) = two.data()[((p * n + q) * n + r) * n + s];
  });
  return integrals;
}

template <class Result, class... Arguments>
auto released(Result (Molecule::*method)(Arguments...) const) {
  return [method](const Molecule& molecule, Arguments... arguments) {
    Result result;
    run_released([&] { result = (molecule.*method)(arguments...); });
    return result;
  };
}

}  // namespace

void bind_molecules(nb::module_& module) {
  module.attr("MAX_ORBITALS") = kMaxOrbitals;
  module.def("in_first_orbitals", in_first_orbitals);
  nb::class_<Molecule>(module, "Molecule")
      .def("__init__",
           [](Molecule* molecule, double core, const InArray& one, const InArray& two,
              const Occupations& start, bool is_hartree_fock) {
             new (molecule) Molecule(integrals_of(core, one, two), start, is_hartree_fock);
           })
      .def_static("read",
                  [](const std::string& path) {
                    Fcidump file = parse_fcidump(read_text(path), path);
                    Molecule molecule = file.molecule();
                    return std::pair(std::move(molecule), file.warnings);
                  })
      .def("with_best_start",
           [](const Molecule& molecule, bool may_be_hartree_fock) {
             return Molecule(molecule.integrals(), best_determinant(molecule.integrals(), molecule.start()),
                             may_be_hartree_fock ? std::nullopt : std::optional(false));
           })
      .def("with_irrep",
           [](const Molecule& molecule, const std::vector<int>& labels, int irrep) {
             if (std::ssize(labels) != molecule.orbitals())
               reject("each orbital needs the label of its symmetry");
             const auto found =
                 best_determinant_of_irrep(molecule.integrals(), molecule.start(), labels, irrep);
             if (!found)
               reject(
                   "wfnsym cannot be honoured, since qnag starts from one determinant, and finds none of "
                   "that spin and symmetry; PySCF may have set fcisolver.wfnsym itself, so set it to None or "
                   "to another");
             return molecule.starting_from(*found);
           })
      .def("starting_from", &Molecule::starting_from)
      .def("lowest_orbitals", &Molecule::lowest_orbitals)
      .def("outside_active_space", &Molecule::outside_active_space)
      .def_prop_ro("start", &Molecule::start)
      .def_prop_ro("is_hartree_fock", &Molecule::is_hartree_fock)
      .def_prop_ro("orbitals", &Molecule::orbitals)
      .def_prop_ro("electrons", &Molecule::electrons)
      .def_prop_ro("spin", &Molecule::spin)
      .def_prop_ro("hf_energy", &Molecule::start_energy)
      .def("freeze",
           [](const Molecule& molecule, const std::vector<int>& frozen) { return molecule.freeze(frozen); })
      .def("hamiltonian", released(&Molecule::hamiltonian))
      .def("hartree_fock", &Molecule::start_circuit)
      .def("spin_squared", &Molecule::spin_squared)
      .def("uccsd", released(&Molecule::uccsd))
      .def("excitations",
           [](const Molecule& molecule, bool keeps_symmetry) {
             std::vector<std::pair<std::vector<int>, std::vector<int>>> found;
             for (const Excitation& excitation : molecule.excitations(keeps_symmetry))
               found.emplace_back(excitation.from, excitation.to);
             return found;
           })
      .def("fcidump", [](const Molecule& molecule) { return print_fcidump(molecule); })
      .def("__getstate__", [](const Molecule& molecule) { return print_fcidump(molecule, true); })
      .def("__setstate__", [](Molecule& molecule, const std::string& text) {
        new (&molecule) Molecule(parse_fcidump(text, "molecule").molecule());
      });
}

}  // namespace qnag::python
