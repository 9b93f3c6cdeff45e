#include "qnag/simulate/shot_sharing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qnag/base/error.h"
#include "qnag/methods/draws.h"

namespace qnag {

// Heavy terms choose first, which keeps them together and the variance low.
std::vector<Basis> ShotSharing::form_groups(std::span<const Observable> readouts, int qubits) {
  struct Term {
    const PauliProduct* pauli;
    TermShare share;
  };
  constants_.resize(readouts.size());
  std::vector<Term> terms;
  for (std::size_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, pauli] : readouts[readout].terms) {
      if (pauli.factors.empty()) constants_[readout] += weight;
      if (!pauli.factors.empty() && weight != 0) terms.push_back({&pauli, {readout, weight}});
    }
  }
  std::ranges::stable_sort(terms, std::greater<>(),
                           [](const Term& term) { return std::abs(term.share.weight); });
  std::vector<Basis> measured;
  for (const Term& term : terms) {
    const auto agrees = [&](const Basis& group) {
      return std::ranges::all_of(term.pauli->factors, [&](const PauliFactor& factor) {
        return group.letters[factor.qubit] == 'I' || group.letters[factor.qubit] == factor.letter;
      });
    };
    const auto g = std::ranges::find_if(measured, agrees) - measured.begin();
    if (g == std::ssize(measured)) {
      measured.push_back({std::string(qubits, 'I')});
      groups_.emplace_back();
      weights_.push_back(0);
    }
    for (const auto& [qubit, letter] : term.pauli->factors) measured[g].letters[qubit] = letter;
    measured[g].terms.push_back(*term.pauli);
    groups_[g].push_back(term.share);
    weights_[g] = std::hypot(weights_[g], term.share.weight);
  }
  return measured;
}

// With enough shots each group gets two and its share of the rest. With fewer, shares are rounded up or down
// at random, and dividing by the expected count, not the actual one, keeps the estimate unbiased.
std::vector<ShotSharing::Allotment> ShotSharing::allot(std::uint64_t shots, const Vector& weights,
                                                       Random& random) const {
  std::vector<Allotment> allotments(groups());
  const std::uint64_t least = shots >= 2 * groups() ? 2 : 0;
  const auto rest = static_cast<double>(shots - least * groups());
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double reached = least > 0 ? 0.5 : random.uniform();
  for (std::size_t g = 0; g < groups(); ++g) {
    const double share = rest * weights[g] / total;
    const double before = std::min(rest, std::floor(reached));
    reached += share;
    const double after = g + 1 == groups() ? rest : std::min(rest, std::floor(reached));
    allotments[g].shots = least + static_cast<std::uint64_t>(after - before);
    allotments[g].expected = least > 0 ? static_cast<double>(allotments[g].shots) : share;
  }
  return allotments;
}

ShotSharing::Allocation ShotSharing::share(std::uint64_t shots, Random& random) const {
  constexpr std::uint64_t kFirstPart = 5;
  constexpr std::uint64_t kMinToMeasureDeviation = 20;
  if (shots < 1 || shots > kMaxShots) reject("shots is {}, but must be from 1 to {}", shots, kMaxShots);
  const bool has_two_rounds = groups() > 1 && shots / kFirstPart >= kMinToMeasureDeviation * groups();
  const std::uint64_t first = has_two_rounds ? shots / kFirstPart : shots;
  return {allot(first, weights_, random), shots - first};
}

Estimate ShotSharing::measure_once(TermSampler& sampler, std::span<const double> cotangents,
                                   std::span<const Allotment> allotments, Random& random,
                                   Vector& deviations) const {
  const std::size_t outputs = cotangents.empty() ? constants_.size() : 1;
  Estimate estimate{cotangents.empty() ? constants_ : Vector{dot(cotangents, constants_)}, Vector(outputs)};
  for (std::size_t g = 0; g < groups(); ++g) {
    const auto [shots, expected] = allotments[g];
    const auto n = static_cast<double>(shots);

    if (shots < 2 || n != expected) std::ranges::fill(estimate.errors, NAN);
    if (shots == 0) continue;

    std::vector<TermShare> terms = groups_[g];
    // Squares about the mean. They get one more shot's worth, so that a rare outcome is not taken for none.
    double squares = 1e-300;
    for (TermShare& term : terms) {
      if (!cotangents.empty()) term = {0, term.weight * cotangents[term.output]};
      squares += term.weight * term.weight;
    }
    ShotSums found(outputs);
    sampler.add_shots(g, terms, shots, random, found);
    for (std::size_t i = 0; i < outputs; ++i) {
      estimate.values[i] += found.sums[i] / expected;
      if (shots < 2) continue;
      const double own_squares = std::max(0.0, found.squares[i] - found.sums[i] * found.sums[i] / n);
      estimate.errors[i] += own_squares / (n - 1) / n;
      squares += own_squares;
    }
    deviations.push_back(std::sqrt(squares / std::max(n, 1.0)));
  }
  return estimate;
}

// The two rounds count by their totals, which are fixed beforehand. Pooling each group's shots would bias the
// estimate.
Estimate ShotSharing::measure(TermSampler& sampler, std::span<const double> cotangents,
                              const Allocation& allocation, Random& random) const {
  Vector deviations;
  Estimate estimate = measure_once(sampler, cotangents, allocation.first, random, deviations);
  if (allocation.later == 0) return estimate;
  const Estimate later =
      measure_once(sampler, cotangents, allot(allocation.later, deviations, random), random, deviations);
  std::uint64_t all = allocation.later;
  for (const Allotment& allotment : allocation.first) all += allotment.shots;
  const double share = static_cast<double>(allocation.later) / static_cast<double>(all);
  for (std::size_t i = 0; i < estimate.values.size(); ++i) {
    estimate.values[i] += share * (later.values[i] - estimate.values[i]);
    estimate.errors[i] = (1 - share) * (1 - share) * estimate.errors[i] + share * share * later.errors[i];
  }
  return estimate;
}

}  // namespace qnag
