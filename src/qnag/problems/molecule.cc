#include "qnag/problems/molecule.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/circuit/fermions.h"

namespace qnag {
namespace {

constexpr double kNegligible = 1e-12;  // hartree

// Occupations are 2, 1 or 0, and every unpaired electron has spin up.
double energy_of(const Integrals& integrals, const std::vector<int>& occupations) {
  double energy = integrals.core;
  for (int p = 0; p < integrals.orbitals(); ++p) {
    energy += occupations[p] * integrals.one(p, p);
    for (int q = 0; q < integrals.orbitals() && occupations[p] > 0; ++q) {
      const int same_spin = std::min(occupations[p], occupations[q]);
      energy += (occupations[p] * occupations[q] * integrals.two(p, p, q, q) -
                 same_spin * integrals.two(p, q, q, p)) /
                2;
    }
  }
  return energy;
}

// The mean of the two spins' Fock matrices.
double fock(const Integrals& integrals, const std::vector<int>& occupations, int p, int q) {
  double entry = integrals.one(p, q);
  for (int i = 0; i < integrals.orbitals(); ++i)
    entry += occupations[i] * (integrals.two(p, q, i, i) - integrals.two(p, i, i, q) / 2);
  return entry;
}

// Whether these are the determinant's own orbitals: its Fock matrix is diagonal, and lowest on the full ones.
bool is_self_consistent(const Integrals& integrals, const std::vector<int>& occupations) {
  constexpr double kConverged = 1e-3;
  double highest_full = -HUGE_VAL;
  double lowest_empty = HUGE_VAL;
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q < p; ++q) {
      const bool is_one_open =
          std::abs(occupations[p] - occupations[q]) == 1;  // then only one spin's entry is 0
      if (!is_one_open && std::abs(fock(integrals, occupations, p, q)) > kConverged) return false;
    }
    if (occupations[p] == 2) highest_full = std::max(highest_full, fock(integrals, occupations, p, p));
    if (occupations[p] == 0) lowest_empty = std::min(lowest_empty, fock(integrals, occupations, p, p));
  }
  return highest_full < lowest_empty;
}

// Psi4 and Molpro may list the orbitals by symmetry, so the first need not be the occupied ones. Exchanges
// lower the energy until one gives a self-consistent determinant. At a stretched bond, that need not be the
// lowest.
std::vector<int> find_hartree_fock(const Integrals& integrals, std::vector<int> occupations) {
  while (!is_self_consistent(integrals, occupations)) {
    abandon_if_overdue();
    const double energy = energy_of(integrals, occupations);
    std::tuple<bool, double, int, int> best(true, energy - 1e-7 * (1 + 1e-3 * std::abs(energy)), 0, 0);
    for (int p = 0; p < integrals.orbitals(); ++p) {
      for (int q = 0; q < p; ++q) {
        if (occupations[p] == occupations[q]) continue;
        std::swap(occupations[p], occupations[q]);
        best = std::min(
            best, {!is_self_consistent(integrals, occupations), energy_of(integrals, occupations), p, q});
        std::swap(occupations[p], occupations[q]);
      }
    }
    const auto [is_inconsistent, lower, p, q] = best;
    if (p == q) break;
    std::swap(occupations[p], occupations[q]);
  }
  return occupations;
}

// The sets of orbitals whose parity the Hamiltonian can change. Changing that of any other breaks a symmetry.
class Couplings {
 public:
  explicit Couplings(const Integrals& integrals) {
    constexpr double kSymmetryNoise = 1e-8;
    integrals.for_each_two([&](int p, int q, int r, int s) {
      if (std::abs(integrals.two(p, q, r, s)) > kSymmetryNoise) insert({p, q, r, s});
      if (r == 0 && std::abs(integrals.one(p, q)) > kSymmetryNoise) insert({p, q});
    });
  }

  [[nodiscard]] bool has(const std::vector<int>& orbitals) const { return reduce(orbitals).empty(); }

 private:
  [[nodiscard]] WideMask reduce(const std::vector<int>& orbitals) const {
    WideMask rest;
    for (const int orbital : orbitals) rest.flip(orbital);
    for (const auto& [pivot, row] : rows_) {
      if (rest.has(pivot)) rest ^= row;
    }
    return rest;
  }

  void insert(const std::vector<int>& orbitals) {
    WideMask rest = reduce(orbitals);
    int pivot = -1;
    for_each_bit(rest, [&](int orbital) { pivot = orbital; });
    if (pivot >= 0) rows_.emplace_back(pivot, std::move(rest));
  }

  std::vector<std::pair<int, WideMask>> rows_;
};

}  // namespace

Integrals::Integrals(int orbitals) : orbitals_(orbitals) {
  if (orbitals < 1 || orbitals > kMostOrbitals)
    reject("a molecule has from 1 to {} orbitals, not {}", kMostOrbitals, orbitals);
  one_.resize(pair(orbitals, 0));
  two_.resize(pair(one_.size(), 0));
}

Integrals Integrals::of(std::span<const int> kept) const {
  Integrals chosen(static_cast<int>(kept.size()));
  chosen.core = core;
  chosen.for_each_two([&](int p, int q, int r, int s) {
    chosen.one(p, q) = one(kept[p], kept[q]);
    chosen.two(p, q, r, s) = two(kept[p], kept[q], kept[r], kept[s]);
  });
  return chosen;
}

Molecule::Molecule(const Integrals& integrals, int electrons, int spin)
    : integrals_(integrals), up_((electrons + std::abs(spin)) / 2), down_(electrons - up_) {
  if (down_ < 0 || up_ - down_ != std::abs(spin) || up_ > orbitals())
    reject("{} electrons, of which {} unpaired, do not fit {}", electrons, spin,
           counted(orbitals(), "orbital"));
  const std::vector<int> found = find_hartree_fock(integrals, occupations());
  Vector energies;
  for (int p = 0; p < orbitals(); ++p) energies.push_back(fock(integrals, found, p, p));
  if (!all_finite(energies) || !std::isfinite(energy_of(integrals, found)))
    reject("the integrals give no finite energy");
  std::vector<int> order(orbitals());
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](int p, int q) {  // degenerate orbitals keep their order
    return found[p] != found[q] ? found[p] > found[q] : energies[p] < energies[q] - 1e-5;
  };
  for (int i = 1; i < orbitals(); ++i) {
    for (int j = i; j > 0 && precedes(order[j], order[j - 1]); --j) std::swap(order[j], order[j - 1]);
  }
  if (!std::ranges::is_sorted(order)) integrals_ = integrals.of(order);
}

std::vector<int> Molecule::occupations() const {
  std::vector<int> found(orbitals());
  for (int p = 0; p < up_; ++p) found[p] = p < down_ ? 2 : 1;
  return found;
}

Molecule Molecule::freeze(std::span<const int> frozen) const {
  std::vector<int> core(orbitals());
  for (const int p : frozen) {
    if (p < 0 || p >= orbitals())
      reject("orbital {} cannot be frozen, since the orbitals are 0 to {}", p, orbitals() - 1);
    if (p >= down_ && p < up_) reject("orbital {} cannot be frozen, since it holds an unpaired electron", p);
    core[p] = p < down_ ? 2 : 0;
  }
  std::vector<int> active;
  for (int p = 0; p < orbitals(); ++p) {
    if (std::ranges::count(frozen, p) == 0) active.push_back(p);
  }
  if (active.empty()) reject("all {} are frozen", counted(orbitals(), "orbital"));
  Integrals left = integrals_.of(active);
  left.core = energy_of(integrals_, core);
  for (int p = 0; p < left.orbitals(); ++p) {
    for (int q = 0; q <= p; ++q) left.one(p, q) = fock(integrals_, core, active[p], active[q]);
  }
  return {left, electrons() - std::reduce(core.begin(), core.end()), spin()};
}

double Molecule::hartree_fock_energy() const { return energy_of(integrals_, occupations()); }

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
  Observable observable;
  for (FermionSum::Term& term : sum.terms(kNegligible / 100)) {
    if (term.weight.real() != 0) observable.terms.push_back({term.weight.real(), std::move(term.pauli)});
  }
  if (observable.terms.empty()) observable.terms.emplace_back();
  return observable;
}

std::vector<Excitation> Molecule::excitations(bool keeps_symmetry) const {
  const int n = orbitals();
  std::array<std::vector<std::pair<int, int>>, 2> singles;  // of each spin
  for (const int spin : {0, 1}) {
    const int filled = spin == 0 ? up_ : down_;
    for (int from = 0; from < filled; ++from) {
      for (int to = filled; to < n; ++to) singles[spin].emplace_back(spin * n + from, spin * n + to);
    }
  }
  const Couplings couplings(integrals_);
  std::vector<Excitation> found;
  const auto add = [&](const std::vector<int>& from, const std::vector<int>& to) {
    std::vector<int> changed;
    for (std::size_t i = 0; i < from.size(); ++i) changed.insert(changed.end(), {from[i] % n, to[i] % n});
    if (!keeps_symmetry || couplings.has(changed)) found.push_back(fermionic_excitation(from, to));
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

Circuit Molecule::hartree_fock() const {
  Circuit circuit(2 * orbitals());
  circuit.source = "the molecule's circuit";
  for (int p = 0; p < up_; ++p) circuit.add("x", {p});
  for (int p = 0; p < down_; ++p) circuit.add("x", {orbitals() + p});
  return circuit;
}

Circuit Molecule::uccsd(bool keeps_symmetry) const {
  Circuit circuit = hartree_fock();
  for (const Excitation& excitation : excitations(keeps_symmetry)) {
    const Expr input = circuit.add_input(
        fmt::format("t_{}_to_{}", fmt::join(excitation.from, "_"), fmt::join(excitation.to, "_")));
    append_excitation(circuit, excitation, circuit.angles.scale(2, input));
  }
  return circuit;
}

}  // namespace qnag
