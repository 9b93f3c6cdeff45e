#include "qnag/problems/molecule/full_ci.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/methods/subspace/counts.h"
#include "qnag/methods/subspace/evaluator.h"
#include "qnag/numerics/lowest_eigenvalue.h"
#include "qnag/problems/molecule/symmetry.h"

namespace qnag {
namespace {

constexpr double kPure = 1e-4;      // the most weight that a state may have on other spins or symmetries
constexpr double kDistinct = 1e-6;  // hartree

// Every determinant with the start's numbers of up and down electrons.
subspace::ConservingCircuit all_determinants(const Molecule& molecule) {
  const int n = molecule.orbitals();
  subspace::ConservingCircuit all{.frame = WideFrame(2 * n), .stored_as = std::vector<int>(2L * n)};
  std::iota(all.stored_as.begin(), all.stored_as.end(), 0);
  for (const int spin : {0, 1}) {
    subspace::ConservedSet& set = all.sets.emplace_back();
    for (int p = 0; p < n; ++p) {
      set.qubits.push_back(spin * n + p);
      if (molecule.start()[p] <= spin) continue;
      ++set.ones;
      all.occupied.flip(spin * n + p);
      all.frame.absorb_x(spin * n + p);
    }
  }
  return all;
}

struct State {
  double energy = 0;
  double spin_excess = 0;  // the mean of S₋S₊
  Vector amplitudes;
};

// The Hamiltonian between those determinants.
class CiMatrix {
 public:
  CiMatrix(const Molecule& molecule, const Observable& hamiltonian)
      : space_(all_determinants(molecule)),
        hamiltonian_(matrix_of(hamiltonian)),
        spin_excess_(matrix_of(molecule.spin_excess())) {}

  [[nodiscard]] std::vector<std::size_t> all() const {
    std::vector<std::size_t> elements(space_.size());
    std::iota(elements.begin(), elements.end(), 0);
    return elements;
  }

  // A string has the qubits in which it differs from the start.
  [[nodiscard]] std::vector<std::size_t> with_symmetry_of_start(const Molecule& molecule) const {
    const Symmetry symmetry(molecule.integrals());
    const auto irreps_of = [&](const subspace::Side& side) {
      std::vector<WideMask> irreps(side.size());
      for (std::size_t i = 0; i < side.size(); ++i)
        for_each_bit(side[i], [&](int qubit) { irreps[i] ^= symmetry.irrep(qubit % molecule.orbitals()); });
      return irreps;
    };
    const std::vector<WideMask> rows = irreps_of(space_.rows);
    const std::vector<WideMask> columns = irreps_of(space_.columns);
    std::vector<std::size_t> elements = all();
    std::erase_if(elements,
                  [&](std::size_t i) { return rows[i / columns.size()] != columns[i % columns.size()]; });
    return elements;
  }

  // The lowest state of H + `penalty` S₋S₊ among these determinants. What it spends is taken from `cycles`.
  std::optional<State> lowest(const std::vector<std::size_t>& elements, double penalty,
                              double& cycles) const {
    const double step_cycles =
        hamiltonian_.cycles() + spin_excess_.cycles() + 30 * static_cast<double>(space_.size());
    const auto entry = [](const Vector& diagonal, std::size_t i) {
      return diagonal.empty() ? 0 : diagonal[i];
    };
    Vector diagonal;
    for (const std::size_t i : elements)
      diagonal.push_back(entry(hamiltonian_.diagonal(), i) + penalty * entry(spin_excess_.diagonal(), i));
    Vector whole(space_.size());
    Vector applied(space_.size());
    Vector excess(space_.size());
    const auto spread = [&](std::span<const double> part) {
      for (std::size_t k = 0; k < elements.size(); ++k) whole[elements[k]] = part[k];
    };
    const auto multiply = [&](std::span<double> in, std::span<double> out) {
      cycles -= step_cycles;
      spread(in);
      hamiltonian_.apply(whole, applied);
      if (penalty != 0) spin_excess_.apply(whole, excess);
      for (std::size_t k = 0; k < elements.size(); ++k)
        out[k] = applied[elements[k]] + penalty * excess[elements[k]];
    };
    // A looser residual may leave two states unresolved that are nearly degenerate.
    const double tolerance = elements.size() <= 5000 ? 1e-9 : 1e-6;
    const auto found = davidson_eigenpair(
        multiply, diagonal, static_cast<int>(std::clamp(cycles / step_cycles, 0.0, 2e4)), tolerance);
    if (!found) return std::nullopt;
    spread(found->vector);
    spin_excess_.apply(whole, excess);
    const double spin_excess = dot(whole, excess);
    return State{found->value - penalty * spin_excess, spin_excess, std::move(whole)};
  }

  // H and S₋S₊ have the same eigenstates, so any penalty that is large enough gives the exact answer.
  std::optional<State> lowest_of_own_spin(const std::vector<std::size_t>& elements, double& cycles) const {
    for (double penalty = 0.25; cycles > 0; penalty *= 8) {
      std::optional<State> state = lowest(elements, penalty, cycles);
      if (!state || state->spin_excess < kPure) return state;
    }
    return std::nullopt;
  }

  // A start has no down electron alone in its orbital.
  [[nodiscard]] std::optional<Occupations> better_start(const State& state, int orbitals) const {
    constexpr double kFarMore = 1.5;  // in amplitude
    double largest =
        kFarMore *
        std::abs(state.amplitudes[space_.rows.start() * space_.columns.size() + space_.columns.start()]);
    std::optional<Occupations> best;
    for (std::size_t i = 0; i < space_.size(); ++i) {
      if (std::abs(state.amplitudes[i]) <= largest + 1e-6) continue;
      Occupations occupations;
      for (int p = 0; p < orbitals; ++p) {
        const bool has_down = space_.true_bits(i).has(orbitals + p);
        occupations.push_back(space_.true_bits(i).has(p) ? (has_down ? 2 : 1) : (has_down ? -1 : 0));
      }
      if (std::ranges::min(occupations) < 0) continue;
      largest = std::abs(state.amplitudes[i]);
      best = std::move(occupations);
    }
    return best;
  }

 private:
  [[nodiscard]] subspace::Operator matrix_of(const Observable& observable) const {
    return {subspace::framed_terms(observable, space_.circuit.frame), space_.rows, space_.columns, false};
  }

  subspace::Space space_;
  subspace::Operator hamiltonian_;
  subspace::Operator spin_excess_;
};

// 2S, from S (S + 1) = the excess + Sz (Sz + 1).
LowerState describe(const State& state, const Molecule& molecule) {
  const double spin = std::sqrt(4 * state.spin_excess + std::pow(molecule.spin() + 1, 2)) - 1;
  const int nearest = molecule.spin() + 2 * static_cast<int>(std::lround((spin - molecule.spin()) / 2));
  return {state.energy, std::abs(spin - nearest) < 0.01 ? std::optional(nearest) : std::nullopt};
}

// States of a lower spin have no part with the molecule's Sz, so they are sought among those with the least.
std::optional<LowerState> lowest_of_any_spin(const Molecule& molecule, const Observable& hamiltonian,
                                             double cycles) {
  const Molecule paired = molecule.starting_from(
      in_first_orbitals(molecule.orbitals(), molecule.electrons(), molecule.spin() % 2));
  if (!afford_eigenvalue(all_determinants(paired), hamiltonian, cycles)) return std::nullopt;
  const CiMatrix matrix(paired, hamiltonian);
  const std::optional<State> state = matrix.lowest(matrix.all(), 0, cycles);
  return state ? std::optional(describe(*state, paired)) : std::nullopt;
}

}  // namespace

// The lowest of all states is mostly the molecule's own, and then one search gives both.
FullCi full_ci(const Molecule& molecule, const Observable& hamiltonian, bool keeps_symmetry, double cycles) {
  if (!afford_eigenvalue(all_determinants(molecule), hamiltonian, cycles)) return {};
  const CiMatrix matrix(molecule, hamiltonian);
  const std::vector<std::size_t> all = matrix.all();
  const std::vector<std::size_t> own = keeps_symmetry ? matrix.with_symmetry_of_start(molecule) : all;
  FullCi found{.is_of_one_symmetry = own.size() < all.size()};

  double first_cycles = cycles;
  std::optional<State> state;
  if (const std::optional<State> lowest = matrix.lowest(all, 0, first_cycles)) {
    double weight = 0;
    for (const std::size_t i : own) weight += std::pow(lowest->amplitudes[i], 2);
    if (weight > 1 - kPure && lowest->spin_excess < kPure) state = lowest;
    found.lower = describe(*lowest, molecule);
  }
  if (!state) state = matrix.lowest_of_own_spin(own, cycles);
  if (!state) return {};
  found.energy = state->energy;
  found.better_start = matrix.better_start(*state, molecule.orbitals());
  if (molecule.spin() >= 2) {
    const std::optional<LowerState> other = lowest_of_any_spin(molecule, hamiltonian, cycles / 2);
    if (other && (!found.lower || other->energy < found.lower->energy - kDistinct)) found.lower = other;
  }
  if (found.lower && found.lower->energy > state->energy - kDistinct) found.lower.reset();
  return found;
}

}  // namespace qnag
