#include "qnag/problems/molecule/molecule.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/lists.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/circuit/fermions.h"
#include "qnag/problems/molecule/symmetry.h"

namespace qnag {
namespace {

constexpr double kNegligible = 1e-12;  // hartree

Observable observable_of(const FermionSum& sum) {
  Observable observable;
  for (FermionSum::Term& term : sum.terms(kNegligible / 100)) {
    if (term.weight.real() != 0) observable.terms.push_back({term.weight.real(), std::move(term.pauli)});
  }
  if (observable.terms.empty()) observable.terms.emplace_back();
  return observable;
}

// S₋ is the sum over the orbitals of (down)* up, and S₊ is its adjoint.
void add_spin_excess(int orbitals, FermionSum& sum) {
  for (int p = 0; p < orbitals; ++p) {
    for (int q = 0; q < orbitals; ++q)
      sum.add(1, std::array<Ladder, 4>{{{orbitals + p, true}, {p}, {q, true}, {orbitals + q}}});
  }
}

Occupations occupations_of(const Occupations& all, std::span<const int> orbitals) {
  Occupations chosen;
  for (const int p : orbitals) chosen.push_back(all[p]);
  return chosen;
}

}  // namespace

Molecule::Molecule(Integrals integrals, Occupations start, std::optional<bool> is_hartree_fock)
    : integrals_(std::move(integrals)),
      start_(std::move(start)),
      up_(static_cast<int>(std::ssize(start_) - std::ranges::count(start_, 0))),
      down_(static_cast<int>(std::ranges::count(start_, 2))) {
  if (std::ssize(start_) != orbitals() || std::ranges::any_of(start_, [](int n) { return n < 0 || n > 2; }))
    reject("a determinant has 2, 1 or 0 electrons in each of the {}", counted(orbitals(), "orbital"));
  order_ = by_energy(integrals_, start_);
  is_hartree_fock_ = is_hartree_fock ? *is_hartree_fock : is_hartree_fock_state(integrals_, start_);
}

Molecule Molecule::starting_from(Occupations start) const {
  if (start == start_) return *this;
  return {integrals_, std::move(start), false};
}

Molecule Molecule::sorted() const {
  return {integrals_.of(order_), occupations_of(start_, order_), is_hartree_fock_};
}

std::vector<int> Molecule::lowest_orbitals(int count) const {
  if (count < 0 || count > down_)
    reject("{} orbitals cannot be frozen, since the molecule has {}", count, counted(down_, "full orbital"));
  return {order_.begin(), order_.begin() + count};
}

std::vector<int> Molecule::outside_active_space(int electrons, int orbitals) const {
  const int core = (this->electrons() - electrons) / 2;
  if (electrons < spin() || electrons > this->electrons() || (electrons - spin()) % 2 != 0) {
    reject(
        "an active space cannot have {} electrons: the molecule has {}, of which {} unpaired, and only pairs "
        "can stay out",
        electrons, this->electrons(), spin());
  }
  if (orbitals < std::max(1, up_ - core) || orbitals > this->orbitals() - core) {
    reject("an active space of {} electrons has from {} to {} orbitals here, not {}", electrons,
           std::max(1, up_ - core), this->orbitals() - core, orbitals);
  }
  std::vector<int> outside = order_;
  if (!is_canonical(integrals_, start_) && std::ranges::is_sorted(start_, std::greater()))
    std::ranges::sort(outside);
  outside.erase(outside.begin() + core, outside.begin() + core + orbitals);
  return outside;
}

Molecule Molecule::freeze(std::span<const int> frozen) const {
  Occupations core(orbitals());
  for (const int p : frozen) {
    if (p < 0 || p >= orbitals())
      reject("orbital {} cannot be frozen, since the orbitals are 0 to {}", p, orbitals() - 1);
    if (start_[p] == 1) reject("orbital {} cannot be frozen, since it holds an unpaired electron", p);
    core[p] = start_[p];
  }
  std::vector<int> active;
  for (int p = 0; p < orbitals(); ++p) {
    if (!contains(frozen, p)) active.push_back(p);
  }
  if (active.empty()) reject("all {} are frozen", counted(orbitals(), "orbital"));
  Integrals left = integrals_.of(active);
  left.core = energy_of(integrals_, core);
  for (int p = 0; p < left.orbitals(); ++p) {
    for (int q = 0; q <= p; ++q) left.one(p, q) = fock(integrals_, core, active[p], active[q]);
  }
  return {std::move(left), occupations_of(start_, active), is_hartree_fock_};
}

// H = core + the sum of h_pq p* q + 1/2 the sum of (pq|rs) p* r* s q, where p and q have one spin, and r and
// s too.
Observable Molecule::hamiltonian() const {
  const int n = orbitals();
  double count = 0;
  integrals_.for_each_two([&](int p, int q, int r, int s) {
    count += std::abs(integrals_.two(p, q, r, s)) > kNegligible ? 1 : 0;
  });
  require_memory(count * 12 * (500 + 16.0 * n), fmt::format("the Hamiltonian of {}", counted(n, "orbital")));
  FermionSum sum;
  sum.add(integrals_.core, {});
  for (int p = 0; p < n; ++p) {
    for (int q = 0; q < n; ++q) {
      abandon_if_overdue();
      for (const int first : {0, n})
        sum.add(integrals_.one(p, q), std::array<Ladder, 2>{{{first + p, true}, {first + q}}});
      for (int r = 0; r < n; ++r) {
        for (int s = 0; s < n; ++s) {
          const double integral = integrals_.two(p, q, r, s);
          if (std::abs(integral) <= kNegligible) continue;
          for (const auto& [one, other] :
               {std::pair(0, n), {0, 0}, {n, n}}) {  // each stands for its mirror image too
            if (one != other || (p < r && q != s))
              sum.add(integral,
                      std::array<Ladder, 4>{{{one + p, true}, {other + r, true}, {other + s}, {one + q}}});
          }
        }
      }
    }
  }
  return observable_of(sum);
}

Observable Molecule::spin_excess() const {
  FermionSum sum;
  add_spin_excess(orbitals(), sum);
  return observable_of(sum);
}

Observable Molecule::spin_squared() const {
  FermionSum sum;
  add_spin_excess(orbitals(), sum);
  const auto sz_of = [&](int mode) { return mode < orbitals() ? 0.5 : -0.5; };
  for (int p = 0; p < 2 * orbitals(); ++p) {
    sum.add(sz_of(p), std::array<Ladder, 2>{{{p, true}, {p}}});
    for (int q = 0; q < 2 * orbitals(); ++q)
      sum.add(sz_of(p) * sz_of(q), std::array<Ladder, 4>{{{p, true}, {p}, {q, true}, {q}}});
  }
  return observable_of(sum);
}

std::vector<Excitation> Molecule::excitations(bool keeps_symmetry) const {
  const int n = orbitals();
  std::array<std::vector<std::pair<int, int>>, 2> singles;  // of each spin, between qubits of sorted orbitals
  for (const int spin : {0, 1}) {
    const int filled = spin == 0 ? up_ : down_;
    for (int from = 0; from < filled; ++from) {
      for (int to = filled; to < n; ++to) singles[spin].emplace_back(spin * n + from, spin * n + to);
    }
  }
  const Symmetry symmetry(integrals_);
  std::vector<Excitation> found;
  const auto add = [&](std::vector<int> from, std::vector<int> to) {
    std::vector<int> changed;
    for (std::vector<int>* qubits : {&from, &to}) {
      for (int& qubit : *qubits) qubit = qubit / n * n + changed.emplace_back(order_[qubit % n]);
    }
    if (!keeps_symmetry || symmetry.allows(changed)) found.push_back(fermionic_excitation(from, to));
  };
  for (const auto& [one, other] : {std::pair(0, 1), {0, 0}, {1, 1}}) {
    for (const auto& [i, a] : singles[one]) {
      for (const auto& [j, b] : singles[other]) {
        if (i < j && a < b) add({i, j}, {a, b});
      }
    }
  }
  for (const auto& of_spin : singles) {
    for (const auto& [from, to] : of_spin) add({from}, {to});
  }
  return found;
}

Circuit Molecule::start_circuit() const {
  Circuit circuit(2 * orbitals());
  circuit.source = "the molecule's circuit";
  for (const int spin : {0, 1}) {
    for (int p = 0; p < orbitals(); ++p) {
      if (start_[p] > spin) circuit.add("x", {spin * orbitals() + p});
    }
  }
  return circuit;
}

Circuit Molecule::uccsd(bool keeps_symmetry, int layers) const {
  constexpr int kMaxLayers = 100;
  if (layers < 1 || layers > kMaxLayers) reject("UCCSD has from 1 to {} layers, not {}", kMaxLayers, layers);
  const auto sorted_qubits = [&](std::vector<int> qubits) {
    for (int& qubit : qubits)
      qubit += static_cast<int>(std::ranges::find(order_, qubit % orbitals()) - order_.begin()) -
               qubit % orbitals();
    return fmt::format("{}", fmt::join(qubits, "_"));
  };
  Circuit circuit = start_circuit();
  const std::vector<Excitation> all = excitations(keeps_symmetry);
  for (int layer = 1; layer <= layers; ++layer) {
    for (const Excitation& excitation : all) {
      const Expr input =
          circuit.add_input(fmt::format("t{}_{}_to_{}", layer == 1 ? "" : std::to_string(layer),
                                        sorted_qubits(excitation.from), sorted_qubits(excitation.to)));
      append_excitation(circuit, excitation, circuit.angles.scale(2, input));
    }
  }
  return circuit;
}

}  // namespace qnag
