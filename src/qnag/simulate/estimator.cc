#include "qnag/simulate/estimator.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/threads.h"

namespace qnag {

Estimator::Estimator(SeparateAngles separate, const CircuitTask& task, const Program& program)
    : angles_(separate.graph, separate.angles),
      shifted_(separate.angles.size()),
      constants_(task.expectations()->readouts.size()) {
  meters_.push_back(program.meter(std::make_shared<const Experiment>(
      Experiment{std::move(separate.circuit), form_groups(task.expectations()->readouts, task.circuit.qubits),
                 task.readout_error, task.precision})));
}

// Heavy terms choose first, which keeps them together and the variance low.
std::vector<TermGroup> Estimator::form_groups(std::span<const Observable> readouts, int qubits) {
  struct Term {
    const PauliProduct* pauli;
    TermShare share;
  };
  std::vector<Term> terms;
  for (std::size_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, pauli] : readouts[readout].terms) {
      if (pauli.factors.empty()) constants_[readout] += weight;
      if (!pauli.factors.empty() && weight != 0) terms.push_back({&pauli, {readout, weight}});
    }
  }
  std::ranges::stable_sort(terms, std::greater<>(),
                           [](const Term& term) { return std::abs(term.share.weight); });
  std::vector<TermGroup> measured;
  for (const Term& term : terms) {
    const auto agrees = [&](const TermGroup& group) {
      return std::ranges::all_of(term.pauli->factors, [&](const PauliFactor& factor) {
        return group.basis[factor.qubit] == 'I' || group.basis[factor.qubit] == factor.letter;
      });
    };
    const auto g = std::ranges::find_if(measured, agrees) - measured.begin();
    if (g == std::ssize(measured)) {
      measured.push_back({std::string(qubits, 'I')});
      groups_.emplace_back();
    }
    for (const auto& [qubit, letter] : term.pauli->factors) measured[g].basis[qubit] = letter;
    measured[g].terms.push_back(*term.pauli);
    groups_[g].terms.push_back(term.share);
    groups_[g].share = std::hypot(groups_[g].share, term.share.weight);
  }
  double total = 0;
  for (const Group& group : groups_) total += group.share;
  for (Group& group : groups_) group.share /= total;
  return measured;
}

// With enough shots each group gets two and its share of the rest. With fewer, shares are rounded up or down
// at random, and dividing by the expected count, not the actual one, keeps the estimate unbiased.
std::vector<Estimator::Allotment> Estimator::share_shots(std::uint64_t shots, Random& random) const {
  if (shots > kMostShots) reject("shots is {}, but must be at most {}", shots, kMostShots);
  std::vector<Allotment> allotments(groups_.size());
  const std::uint64_t least = shots >= 2 * groups_.size() ? 2 : 0;
  const auto rest = static_cast<double>(shots - least * groups_.size());
  double reached = least > 0 ? 0.5 : random.uniform();
  for (std::size_t g = 0; g < groups_.size() && shots > 0; ++g) {
    const double before = std::floor(reached);
    reached += rest * groups_[g].share;
    allotments[g].shots = least + static_cast<std::uint64_t>(
                                      (g + 1 == groups_.size() ? rest : std::min(rest, std::floor(reached))) -
                                      std::min(rest, before));
    allotments[g].expected = least > 0 ? static_cast<double>(allotments[g].shots) : rest * groups_[g].share;
  }
  return allotments;
}

Estimate Estimator::measure(Meter& meter, std::span<const double> cotangents,
                            std::span<const Allotment> allotments, Random& random) const {
  const std::size_t outputs = cotangents.empty() ? constants_.size() : 1;
  Estimate estimate{cotangents.empty() ? constants_ : Vector{dot(cotangents, constants_)}, Vector(outputs)};
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const auto [shots, expected] = allotments[g];
    const bool infinite = expected == 0;
    if (shots < 2 && !infinite) std::ranges::fill(estimate.errors, NAN);
    if (shots == 0 && !infinite) continue;

    std::vector<TermShare> terms = groups_[g].terms;
    if (!cotangents.empty()) {
      for (TermShare& term : terms) term = {0, term.weight * cotangents[term.output]};
    }
    ShotSums found(outputs);
    meter.measure(g, terms, shots, random, found);
    const Vector& sums = found.sums;
    const Vector& squares = found.squares;

    const auto n = static_cast<double>(shots);
    for (std::size_t i = 0; i < outputs; ++i) {
      estimate.values[i] += infinite ? sums[i] : sums[i] / expected;
      if (shots > 1) estimate.errors[i] += std::max(0.0, squares[i] - sums[i] * sums[i] / n) / (n - 1) / n;
      if (!infinite && n != expected) estimate.errors[i] = NAN;
    }
  }
  return estimate;
}

Vector Estimator::angles_at(std::span<const double> inputs) {
  Vector angles = angles_.evaluate(inputs);
  if (!all_finite(angles)) reject("an angle of the circuit is not a finite number at these values");
  return angles;
}

Estimate Estimator::readouts(std::span<const double> inputs, std::uint64_t shots, Random& random) {
  meters_.front()->prepare(angles_at(inputs));
  Estimate estimate = measure(*meters_.front(), {}, share_shots(shots, random), random);
  for (double& error : estimate.errors) error = std::sqrt(error);
  return estimate;
}

Vector Estimator::readouts_by_group(std::span<const double> inputs, std::uint64_t shots, Random& random) {
  meters_.front()->prepare(angles_at(inputs));
  return measure(*meters_.front(), {},
                 std::vector(groups_.size(), Allotment{shots, static_cast<double>(shots)}), random)
      .values;
}

// d<H>/dt = (<H>(t + pi/2) - <H>(t - pi/2)) / 2. One plan serves the whole batch of shifts. Returns
// variances.
Estimate Estimator::shift_each_angle(const Vector& angles, std::span<const double> cotangents,
                                     std::uint64_t shots, Random& random) {
  const bool threaded = meters_.front()->bytes() * thread_count() < std::min(1e9, memory_limit_bytes() / 4);
  while (threaded && meters_.size() < std::min<std::size_t>(thread_count(), shifted_))
    meters_.push_back(meters_.front()->copy());
  Estimate slopes{Vector(shifted_), Vector(shifted_)};
  const std::uint64_t key = random.bits();
  parallel_for_if(threaded, shifted_, [&](std::size_t i, int worker) {
    Random own(key, Purpose::shots, i);
    const std::vector<Allotment> allotments =
        share_shots(shots, own);  // the same on both sides, so that means cancel
    Vector moved = angles;
    for (const double side : {0.5, -0.5}) {
      moved[i] = angles[i] + side * std::numbers::pi;
      meters_[worker]->prepare(moved);
      const Estimate estimate = measure(*meters_[worker], cotangents, allotments, own);
      slopes.values[i] += side * estimate.values[0];
      slopes.errors[i] += estimate.errors[0] / 4;
    }
  });
  return slopes;
}

Estimate Estimator::gradient(std::span<const double> inputs, std::span<const double> cotangents,
                             std::uint64_t shots, Random& random, bool with_errors) {
  const Vector angles = angles_at(inputs);
  const Estimate slopes = shift_each_angle(angles, cotangents, shots, random);
  Estimate gradient{Vector(inputs.size()), Vector(with_errors ? inputs.size() : 0)};
  angles_.differentiate(slopes.values, gradient.values);
  Vector one_angle(shifted_);
  Vector share(inputs.size());
  for (std::size_t i = 0; i < shifted_ && with_errors; ++i) {
    one_angle[i] = std::sqrt(slopes.errors[i]);
    angles_.differentiate(one_angle, share);
    one_angle[i] = 0;
    for (std::size_t p = 0; p < share.size(); ++p)
      gradient.errors[p] = std::hypot(gradient.errors[p], share[p]);
  }
  return gradient;
}

}  // namespace qnag
