#include "bindings.h"
#include "qnag/base/error.h"
#include "qnag/base/files.h"
#include "qnag/problems/molecule.h"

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
  module.attr("MOST_ORBITALS") = kMostOrbitals;
  nb::class_<Molecule>(module, "Molecule")
      .def("__init__",
           [](Molecule* molecule, double core, const InArray& one, const InArray& two, int electrons,
              int spin) { new (molecule) Molecule(integrals_of(core, one, two), electrons, spin); })
      .def_static("read", [](const std::string& path) { return parse_fcidump(read_text(path), path); })
      .def_prop_ro("orbitals", &Molecule::orbitals)
      .def_prop_ro("electrons", &Molecule::electrons)
      .def_prop_ro("spin", &Molecule::spin)
      .def_prop_ro("hf_energy", &Molecule::hartree_fock_energy)
      .def("freeze",
           [](const Molecule& molecule, const std::vector<int>& frozen) { return molecule.freeze(frozen); })
      .def("hamiltonian", released(&Molecule::hamiltonian))
      .def("hartree_fock", &Molecule::hartree_fock)
      .def("uccsd", released(&Molecule::uccsd))
      .def("excitations",
           [](const Molecule& molecule, bool keeps_symmetry) {
             std::vector<std::pair<std::vector<int>, std::vector<int>>> found;
             for (const Excitation& excitation : molecule.excitations(keeps_symmetry))
               found.emplace_back(excitation.from, excitation.to);
             return found;
           })
      .def("__getstate__", print_fcidump)
      .def("__setstate__", [](Molecule& molecule, const std::string& text) {
        new (&molecule) Molecule(parse_fcidump(text, "molecule"));
      });
}

}  // namespace qnag::python
