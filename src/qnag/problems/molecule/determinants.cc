#include "qnag/problems/molecule/determinants.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

constexpr double kConverged = 1e-3;  // the largest entry of a Fock matrix that counts as zero, in hartrees

// Half the exchange with the unpaired electrons. Spin up has the mean Fock matrix less this, and spin down
// the mean plus it.
double spin_splitting(const Integrals& integrals, const Occupations& occupations, int p, int q) {
  double exchange = 0;
  for (int i = 0; i < integrals.orbitals(); ++i)
    exchange += occupations[i] == 1 ? integrals.two(p, i, i, q) : 0;
  return exchange / 2;
}

// Whether `energy(p)` is lower for each orbital with `more` electrons than for each with `fewer`.
template <class Energy>
bool lies_below(const Occupations& occupations, int more, int fewer, const Energy& energy) {
  double highest = -HUGE_VAL;
  double lowest = HUGE_VAL;
  for (int p = 0; p < std::ssize(occupations); ++p) {
    if (occupations[p] == more) highest = std::max(highest, energy(p));
    if (occupations[p] == fewer) lowest = std::min(lowest, energy(p));
  }
  return highest < lowest;
}

bool has_diagonal_fock(const Integrals& integrals, const Occupations& occupations) {
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q < p; ++q) {
      const bool is_one_open =
          std::abs(occupations[p] - occupations[q]) == 1;  // then only one spin's entry is 0
      if (!is_one_open && std::abs(fock(integrals, occupations, p, q)) > kConverged) return false;
    }
  }
  return lies_below(occupations, 2, 0, [&](int p) { return fock(integrals, occupations, p, p); });
}

// Brillouin's condition: no rotation of the orbitals changes the energy to first order. Between a full
// orbital and a half-full one, only the electron of spin down can move. Between a half-full one and an empty
// one, only that of spin up can.
bool is_stationary(const Integrals& integrals, const Occupations& occupations) {
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q < p; ++q) {
      if (occupations[p] == occupations[q]) continue;
      const int side = occupations[p] + occupations[q] - 2;
      const double splitting = side == 0 ? 0 : side * spin_splitting(integrals, occupations, p, q);
      if (std::abs(fock(integrals, occupations, p, q) + splitting) > kConverged) return false;
    }
  }
  return true;
}

// Whether an SCF would have filled these orbitals. Where each has a symmetry of its own, every determinant is
// stationary, and only the orbitals' energies tell.
bool is_self_consistent(const Integrals& integrals, const Occupations& occupations) {
  const auto mean = [&](int p) { return fock(integrals, occupations, p, p); };
  const auto of_up = [&](int p) { return mean(p) - spin_splitting(integrals, occupations, p, p); };
  return is_stationary(integrals, occupations) && lies_below(occupations, 2, 0, mean) &&
         lies_below(occupations, 2, 1, mean) && lies_below(occupations, 1, 0, of_up);
}

// Whether the orbitals were made for it. Symmetry can make other determinants self-consistent too, but seldom
// leaves their Fock matrices diagonal.
bool is_own(const Integrals& integrals, const Occupations& occupations) {
  return has_diagonal_fock(integrals, occupations) && is_self_consistent(integrals, occupations);
}

double rounding_of(double energy) { return 1e-7 * (1 + 1e-3 * std::abs(energy)); }

// Makes the best exchange of two orbitals' occupations, again and again. A determinant is better if it has
// the wanted property, and then if it is lower. With `stops_at_first`, one that has the property ends the
// search.
template <class IsWanted>
Occupations exchange_orbitals(const Integrals& integrals, Occupations occupations, const IsWanted& is_wanted,
                              bool stops_at_first) {
  while (true) {
    abandon_if_overdue();
    const bool has_it = is_wanted(occupations);
    if (has_it && stops_at_first) return occupations;
    const double energy = energy_of(integrals, occupations);
    std::tuple<bool, double, int, int> best(!has_it, energy - rounding_of(energy), 0, 0);
    for (int p = 0; p < integrals.orbitals(); ++p) {
      for (int q = 0; q < p; ++q) {
        if (occupations[p] == occupations[q]) continue;
        std::swap(occupations[p], occupations[q]);
        best = std::min(best, {!is_wanted(occupations), energy_of(integrals, occupations), p, q});
        std::swap(occupations[p], occupations[q]);
      }
    }
    const auto [lacks_it, lower, p, q] = best;
    if (p == q) return occupations;
    std::swap(occupations[p], occupations[q]);
  }
}

// One exchange cannot move a pair of unpaired electrons, or trade them for two others. So where the search
// ends, it begins again from each exchange that moves one.
template <class IsWanted>
Occupations descend(const Integrals& integrals, const Occupations& given, const IsWanted& is_wanted) {
  constexpr int kMaxOrbitalsToRetry = 30;
  const auto standing = [&](const Occupations& each) {
    return std::pair(!is_wanted(each), energy_of(integrals, each));
  };
  const Occupations first = exchange_orbitals(integrals, given, is_wanted, false);
  Occupations best = first;
  for (int p = 0; p < integrals.orbitals() && integrals.orbitals() <= kMaxOrbitalsToRetry; ++p) {
    for (int q = 0; q < integrals.orbitals() && first[p] == 1; ++q) {
      if (first[q] == 1) continue;
      Occupations other = first;
      std::swap(other[p], other[q]);
      other = exchange_orbitals(integrals, std::move(other), is_wanted, false);
      const auto [lacks_it, energy] = standing(best);
      if (standing(other) < std::pair(lacks_it, energy - rounding_of(energy))) best = std::move(other);
    }
  }
  return best;
}

}  // namespace

Occupations in_first_orbitals(int orbitals, int electrons, int spin) {
  const int up = (electrons + std::abs(spin)) / 2;
  const int down = electrons - up;
  if (down < 0 || up - down != std::abs(spin) || up > orbitals)
    reject("{} electrons, of which {} unpaired, do not fit {}", electrons, spin,
           counted(orbitals, "orbital"));
  Occupations occupations(orbitals);
  for (int p = 0; p < up; ++p) occupations[p] = p < down ? 2 : 1;
  return occupations;
}

double energy_of(const Integrals& integrals, const Occupations& occupations) {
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

double fock(const Integrals& integrals, const Occupations& occupations, int p, int q) {
  double entry = integrals.one(p, q);
  for (int i = 0; i < integrals.orbitals(); ++i)
    entry += occupations[i] * (integrals.two(p, q, i, i) - integrals.two(p, i, i, q) / 2);
  return entry;
}

bool is_hartree_fock_state(const Integrals& integrals, const Occupations& occupations) {
  return is_self_consistent(integrals, occupations) &&
         (has_diagonal_fock(integrals, occupations) ||
          !is_own(integrals, seek_diagonal_fock(integrals, occupations)));
}

bool is_canonical(const Integrals& integrals, const Occupations& occupations) {
  constexpr double kOfOtherConventions = 0.05;  // programs differ in the Fock matrix of an open shell
  const double most = std::ranges::count(occupations, 1) > 0 ? kOfOtherConventions : kConverged;
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q < p; ++q) {
      if (occupations[p] == occupations[q] && std::abs(fock(integrals, occupations, p, q)) > most)
        return false;
    }
  }
  return true;
}

std::vector<int> by_energy(const Integrals& integrals, const Occupations& occupations) {
  constexpr double kDegenerate = 1e-5;
  Vector energies;
  for (int p = 0; p < integrals.orbitals(); ++p) energies.push_back(fock(integrals, occupations, p, p));
  if (!all_finite(energies) || !std::isfinite(energy_of(integrals, occupations)))
    reject("the integrals give no finite energy");
  std::vector<int> order(integrals.orbitals());
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](int p, int q) {
    return occupations[p] != occupations[q] ? occupations[p] > occupations[q]
                                            : energies[p] < energies[q] - kDegenerate;
  };
  // That is no strict order, so std::sort may not be given it.
  for (int i = 1; i < integrals.orbitals(); ++i) {
    for (int j = i; j > 0 && precedes(order[j], order[j - 1]); --j) std::swap(order[j], order[j - 1]);
  }
  return order;
}

// Psi4 and Molpro may list the orbitals by symmetry, so the first need not be the occupied ones. At a
// stretched bond, the self-consistent determinant need not be the lowest.
Occupations best_determinant(const Integrals& integrals, const Occupations& given) {
  if (is_own(integrals, given)) return given;
  const double ceiling = energy_of(integrals, given) + rounding_of(energy_of(integrals, given));
  const Occupations sought = seek_diagonal_fock(integrals, given);
  if (is_own(integrals, sought)) {  // in a small space, symmetry may leave several
    Occupations own =
        descend(integrals, sought, [&](const Occupations& each) { return is_own(integrals, each); });
    if (energy_of(integrals, own) <= ceiling) return own;
  }
  const auto any = [](const Occupations&) { return true; };
  const Occupations from_given = descend(integrals, given, any);
  const Occupations from_sought = descend(integrals, sought, any);
  const double energy = energy_of(integrals, from_sought);
  return energy_of(integrals, from_given) < energy - rounding_of(energy) ? from_given : from_sought;
}

std::optional<Occupations> best_determinant_of_irrep(const Integrals& integrals, const Occupations& given,
                                                     std::span<const int> labels, int irrep) {
  const auto has_irrep = [&](const Occupations& each) {
    int product = 0;
    for (std::size_t p = 0; p < each.size(); ++p) product ^= each[p] == 1 ? labels[p] : 0;
    return product == irrep;
  };
  if (has_irrep(given)) return given;
  const Occupations found = descend(integrals, given, has_irrep);
  return has_irrep(found) ? std::optional(found) : std::nullopt;
}

Occupations seek_diagonal_fock(const Integrals& integrals, Occupations occupations) {
  return exchange_orbitals(
      integrals, std::move(occupations),
      [&](const Occupations& each) { return has_diagonal_fock(integrals, each); }, true);
}

}  // namespace qnag
