#include "qnag/problems/molecule/warm_start.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "qnag/base/wide_mask.h"

namespace qnag {
namespace {

// Negating an orbital negates the angle of each excitation that has it an odd number of times. A good angle
// is opposite to its slope at zeros. That is one equation modulo 2 for each excitation, and those that gain
// the most energy are met first.
Vector with_fitting_signs(const Molecule& molecule, Vector angles, const Vector& slopes) {
  const std::vector<Excitation> excitations = molecule.excitations();
  const int negated = molecule.orbitals();  // the bit of an equation's right side
  std::vector<std::size_t> order(angles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return -std::abs(angles[i] * slopes[i]); });
  std::vector<std::pair<int, WideMask>> equations;  // each with an orbital that no later one has
  for (const std::size_t i : order) {
    const Excitation& excitation = excitations[i % excitations.size()];
    WideMask rest;
    for (const auto* qubits : {&excitation.from, &excitation.to}) {
      for (const int qubit : *qubits) rest.flip(qubit % molecule.orbitals());
    }
    for (const auto& [orbital, equation] : equations) {
      if (rest.has(orbital)) rest ^= equation;
    }
    int free_orbital = -1;
    for_each_bit(rest, [&](int place) { free_orbital = place == negated ? free_orbital : place; });
    const bool is_negated = free_orbital < 0 ? rest.has(negated) : angles[i] * slopes[i] > 0;
    if (is_negated) angles[i] = -angles[i];
    if (free_orbital >= 0)
      equations.emplace_back(free_orbital, is_negated ? rest ^ WideMask::only(negated) : rest);
  }
  return angles;
}

}  // namespace

Vector fit_orbital_signs(const Molecule& molecule, const EnergyProblem& problem, const Vector& angles) {
  Energy energy(problem);
  const Vector zeros(angles.size());
  Vector slopes(angles.size());
  energy.evaluate(zeros, slopes);
  constexpr double kRounding = 1e-9;  // so that a tie leaves the angles as given
  Vector best = angles;
  double lowest = energy.evaluate(best, {});
  for (const Vector& other : {with_fitting_signs(molecule, angles, slopes), zeros}) {
    if (const double value = energy.evaluate(other, {}); value < lowest - kRounding)
      std::tie(best, lowest) = std::tie(other, value);
  }
  return best;
}

}  // namespace qnag
