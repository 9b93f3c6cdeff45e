#include "qnag/engine/ground_energy.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "qnag/base/random.h"
#include "qnag/base/vectors.h"
#include "qnag/engine/stages.h"
#include "qnag/engine/workspace.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

// By bisection: the signs of the pivots of T - x count the eigenvalues of T below x.
double lowest_of_tridiagonal(const Vector& diagonal, const Vector& beside, double bound) {
  double low = -bound;
  double high = bound;
  for (int halving = 0; halving < 60; ++halving) {
    const double x = (low + high) / 2;
    double pivot = diagonal[0] - x;
    for (std::size_t i = 1; i < diagonal.size() && pivot > 0; ++i)
      pivot = diagonal[i] - x - beside[i - 1] * (beside[i - 1] / pivot);
    (pivot > 0 ? low : high) = x;
  }
  return high;
}

}  // namespace

std::optional<double> ground_energy(const Observable& observable) {
  constexpr int kMostIterations = 600;
  constexpr double kMostWork = 1.5e8;  // amplitudes times terms
  const Observable compact = without_gaps(observable);
  const int qubits = compact.qubits();
  if (std::ldexp(static_cast<double>(observable.terms.size() + 20), qubits) > kMostWork) return std::nullopt;

  double constant = 0;
  double bound = 0;
  PauliSum varying;
  for (const PackedTerm& term : pack(compact).terms) {
    if (term.pauli == Pauli{}) {
      constant += term.weight;
    } else {
      bound += std::abs(varying.terms.emplace_back(term).weight);
    }
  }
  if (bound == 0) return constant;

  const Kernels& kernels = best_kernels(Precision::double_);
  Plan plan{.lane_bits = kernels.lane_bits};
  for (int q = 0; q < std::max(qubits, kernels.lane_bits + kReadoutChunkBits); ++q)
    plan.support.insert(bit(q));
  plan.readout = group_readout_terms(plan.support, plan.lane_bits, {&varying, 1});
  Workspace workspace(kernels, plan);

  // Only real inner products and sums are needed, so the order of the numbers in a state does not matter.
  Vector current(bit(plan.support.dimension() + 1));
  Random random(0, Purpose::probe);
  for (double& part : current) part = random.uniform(-1, 1);
  const double length = norm(current);
  current = scaled(std::move(current), 1 / length);
  Vector previous(current.size());
  Vector next(current.size());
  Vector diagonal;
  Vector beside;
  double earlier = HUGE_VAL;
  for (int iteration = 1; iteration <= kMostIterations; ++iteration) {
    const double one = 1;
    diagonal.push_back(workspace.apply(plan.readout, plan.entry_bits(), current.data(), &one, next.data()));
    add_scaled(next, -diagonal.back(), current);
    if (!beside.empty()) add_scaled(next, -beside.back(), previous);
    beside.push_back(norm(next));
    const bool exhausted = beside.back() < 1e-12 * bound;
    if (exhausted || iteration % 10 == 0) {
      const double lowest = lowest_of_tridiagonal(diagonal, beside, 1.01 * bound);
      if (exhausted || std::exchange(earlier, lowest) - lowest < 1e-13 * bound) return constant + lowest;
    }
    std::swap(previous, current);
    std::swap(current, next);
    current = scaled(std::move(current), 1 / beside.back());
  }
  return std::nullopt;
}

}  // namespace qnag
