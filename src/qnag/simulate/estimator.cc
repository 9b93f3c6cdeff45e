#include "qnag/simulate/estimator.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/threads.h"

namespace qnag {
namespace {

Mask named_qubits(const Pauli& pauli) { return pauli.x | pauli.z; }

}  // namespace

Estimator::Estimator(const SeparateAngles& separate, const CircuitTask& task, const Program& program)
    : angles_(separate.graph, separate.angles),
      shifted_(separate.angles.size()),
      readout_error_(task.readout_error),
      constants_(task.expectations()->readouts.size()) {
  if (task.circuit.qubits > kMostPackedQubits)
    reject(
        "shots of an expectation need the whole state, and {} depends on {} qubits; leave the shots out for "
        "its exact value",
        task.circuit.source, task.circuit.qubits);
  form_groups(task.expectations()->readouts);
  std::vector<Pauli> bases(groups_.size());
  std::ranges::transform(groups_, bases.begin(), &Group::basis);
  devices_.push_back(program.device(separate.circuit, bases));
}

// Heavy terms choose first, which keeps them together and the variance low.
void Estimator::form_groups(std::span<const Observable> readouts) {
  std::vector<Term> terms;
  for (std::size_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, pauli] : pack(readouts[readout]).terms) {
      if (pauli == Pauli{}) constants_[readout] += weight;
      if (pauli != Pauli{} && weight != 0) terms.push_back({pauli, weight, readout});
    }
  }
  std::ranges::stable_sort(terms, std::greater<>(), [](const Term& term) { return std::abs(term.weight); });
  for (const Term& term : terms) {
    auto group = std::ranges::find_if(groups_, [&](const Group& other) {
      return (named_qubits(term.pauli ^ other.basis) & named_qubits(term.pauli) &
              named_qubits(other.basis)) == 0;
    });
    if (group == groups_.end()) group = groups_.emplace(group);
    group->basis = {group->basis.x | term.pauli.x, group->basis.z | term.pauli.z};
    group->terms.push_back(term);
    group->share = std::hypot(group->share, term.weight);
  }
  double total = 0;
  for (const Group& group : groups_) total += group.share;
  for (Group& group : groups_) group.share /= total;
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

double Estimator::misread_weight(const Term& term) const {
  return term.weight * readout_factor(term.pauli, readout_error_);
}

Estimate Estimator::measure(Device& device, std::span<const double> cotangents,
                            std::span<const Allotment> allotments, Random& random) const {
  const std::size_t outputs = cotangents.empty() ? constants_.size() : 1;
  Estimate estimate{cotangents.empty() ? constants_ : Vector{dot(cotangents, constants_)}, Vector(outputs)};
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const Group& group = groups_[g];
    const auto [shots, expected] = allotments[g];
    const bool infinite = expected == 0;
    if (shots < 2 && !infinite) std::ranges::fill(estimate.errors, NAN);
    if (shots == 0 && !infinite) continue;

    std::vector<Term> terms = group.terms;
    for (Term& term : terms) {
      term.weight = (infinite ? misread_weight(term) : term.weight) *
                    (cotangents.empty() ? 1 : cotangents[term.readout]);
      if (!cotangents.empty()) term.readout = 0;
    }
    Vector sums(outputs);
    Vector squares(outputs);
    Vector shot(outputs);
    const Tally add = [&](Mask outcome, double count) {
      for (const Term& term : terms)
        shot[term.readout] +=
            term.weight * (1 - 2 * static_cast<int>(parity(outcome & named_qubits(term.pauli))));
      for (std::size_t i = 0; i < outputs; ++i) {
        sums[i] += count * shot[i];
        squares[i] += count * shot[i] * shot[i];
        shot[i] = 0;
      }
    };
    const Tally add_misread = [&](Mask outcome, double count) {
      misread(outcome, count, named_qubits(group.basis), readout_error_, random, add);
    };
    device.measure(g, shots, random, infinite || readout_error_ == 0 ? add : add_misread);

    const auto n = static_cast<double>(shots);
    for (std::size_t i = 0; i < outputs; ++i) {
      estimate.values[i] += infinite ? sums[i] : sums[i] / expected;
      if (shots > 1) estimate.errors[i] += std::max(0.0, squares[i] - sums[i] * sums[i] / n) / (n - 1) / n;
      if (!infinite && n != expected) estimate.errors[i] = NAN;
    }
  }
  return estimate;
}

PauliSum Estimator::weighted_sum(std::span<const double> cotangents) const {
  PauliSum sum;
  for (const Group& group : groups_) {
    for (const Term& term : group.terms)
      sum.terms.push_back({misread_weight(term) * cotangents[term.readout], term.pauli});
  }
  return sum;
}

Vector Estimator::angles_at(std::span<const double> inputs) {
  Vector angles = angles_.evaluate(inputs);
  if (!all_finite(angles)) reject("an angle of the circuit is not a finite number at these values");
  return angles;
}

Estimate Estimator::readouts(std::span<const double> inputs, std::uint64_t shots, Random& random) {
  devices_.front()->prepare(angles_at(inputs));
  Estimate estimate = measure(*devices_.front(), {}, share_shots(shots, random), random);
  for (double& error : estimate.errors) error = std::sqrt(error);
  return estimate;
}

// d<H>/dt = (<H>(t + pi/2) - <H>(t - pi/2)) / 2. One plan serves the whole batch of shifts. Returns
// variances.
Estimate Estimator::shift_each_angle(const Vector& angles, std::span<const double> cotangents,
                                     std::uint64_t shots, Random& random) {
  const bool threaded = devices_.front()->bytes() * thread_count() < std::min(1e9, memory_limit_bytes() / 4);
  while (threaded && devices_.size() < std::min<std::size_t>(thread_count(), shifted_))
    devices_.push_back(devices_.front()->copy());
  Estimate slopes{Vector(shifted_), Vector(shifted_)};
  const std::uint64_t key = random.bits();
  parallel_for_if(threaded, shifted_, [&](std::size_t i, int worker) {
    Random own(key, Purpose::shots, i);
    const std::vector<Allotment> allotments =
        share_shots(shots, own);  // the same on both sides, so that means cancel
    Vector moved = angles;
    for (const double side : {0.5, -0.5}) {
      moved[i] = angles[i] + side * std::numbers::pi;
      devices_[worker]->prepare(moved);
      const Estimate estimate = measure(*devices_[worker], cotangents, allotments, own);
      slopes.values[i] += side * estimate.values[0];
      slopes.errors[i] += estimate.errors[0] / 4;
    }
  });
  return slopes;
}

Estimate Estimator::gradient(std::span<const double> inputs, std::span<const double> cotangents,
                             std::uint64_t shots, Random& random, bool with_errors) {
  const Vector angles = angles_at(inputs);
  std::optional<Vector> exact;
  if (shots == 0) exact = devices_.front()->slopes(angles, weighted_sum(cotangents));
  const Estimate slopes = exact ? Estimate{std::move(*exact), Vector(shifted_)}
                                : shift_each_angle(angles, cotangents, shots, random);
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
