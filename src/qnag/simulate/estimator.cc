#include "qnag/simulate/estimator.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/threads.h"

namespace qnag {
namespace {

Vector finite_angles(ExprFunction& function, std::span<const double> inputs) {
  Vector angles = function.evaluate(inputs);
  if (!all_finite(angles)) reject("an angle of the circuit is not a finite number at these values");
  return angles;
}

}  // namespace

Estimator::Estimator(std::shared_ptr<const ShotPlan> plan) : plan_(std::move(plan)) {
  workers_.push_back({plan_->sampler(), plan_->angles});
}

std::uint64_t Estimator::circuits_for_gradient() const {
  std::uint64_t circuits = 0;
  for (const ShiftRule& rule : plan_->rules) circuits += 2 * rule.pairs.size();
  return circuits;
}

Estimate Estimator::readouts(std::span<const double> inputs, std::uint64_t shots, Random& random) {
  auto& [sampler, angles] = workers_.front();
  sampler->prepare(finite_angles(angles, inputs));
  Estimate estimate = plan_->sharing.measure(*sampler, {}, plan_->sharing.share(shots, random), random);
  for (double& error : estimate.errors) error = std::sqrt(error);
  return estimate;
}

Vector Estimator::readouts_by_group(std::span<const double> inputs, std::uint64_t shots, Random& random) {
  auto& [sampler, angles] = workers_.front();
  sampler->prepare(finite_angles(angles, inputs));
  return plan_->sharing.measure(*sampler, {}, plan_->sharing.each_group(shots), random).values;
}

void Estimator::share_out(std::size_t count, Random& random,
                          const std::function<void(std::size_t, Worker&, Random&)>& work) {
  const bool is_threaded =
      plan_->program.cost.bytes * thread_count() < std::min(1e9, memory_limit_bytes() / 4);
  while (is_threaded && workers_.size() < std::min<std::size_t>(thread_count(), count))
    workers_.push_back({plan_->sampler(), plan_->angles});
  const std::uint64_t key = random.bits();
  parallel_for_if(is_threaded, count, [&](std::size_t i, int worker) {
    Random own(key, Purpose::shots, i);
    work(i, workers_[worker], own);
  });
}

std::pair<double, double> Estimator::difference(TermSampler& sampler, const Vector& ahead,
                                                const Vector& behind, std::span<const double> cotangents,
                                                std::uint64_t shots, Random& random) const {
  // Both sides share their shots alike, so that the terms' means cancel.
  const ShotSharing::Allocation allocation = plan_->sharing.share(shots, random);
  sampler.prepare(ahead);
  const Estimate first = plan_->sharing.measure(sampler, cotangents, allocation, random);
  sampler.prepare(behind);
  const Estimate second = plan_->sharing.measure(sampler, cotangents, allocation, random);
  return {first.values[0] - second.values[0], first.errors[0] + second.errors[0]};
}

Vector Estimator::rises(std::span<const double> inputs, std::span<const double> low,
                        std::span<const double> high, std::uint64_t shots, Random& random) {
  Vector rises(inputs.size());
  share_out(inputs.size(), random, [&](std::size_t i, Worker& worker, Random& own) {
    const auto angles_with = [&](double value) {
      Vector moved(inputs.begin(), inputs.end());
      moved[i] = value;
      return finite_angles(worker.angles, moved);
    };
    if (high[i] > low[i])
      rises[i] = difference(*worker.sampler, angles_with(high[i]), angles_with(low[i]), {}, shots, own).first;
  });
  return rises;
}

Estimate Estimator::gradient(std::span<const double> inputs, std::span<const double> cotangents,
                             std::uint64_t shots, Random& random, bool with_errors) {
  const Vector angles = finite_angles(workers_.front().angles, inputs);
  Vector slopes(angles.size());
  Vector variances(angles.size());
  share_out(plan_->rules.size(), random, [&](std::size_t i, Worker& worker, Random& own) {
    const ShiftRule& rule = plan_->rules[i];
    const auto shifted = [&](double shift) {
      Vector moved = angles;
      for (const auto& [angle, weight] : rule.members) moved[angle] += weight * shift;
      return moved;
    };
    for (const auto& [shift, factor] : rule.pairs) {
      const auto [rise, variance] =
          difference(*worker.sampler, shifted(shift), shifted(-shift), cotangents, shots, own);
      slopes[rule.members[0].angle] += factor * rise;
      variances[rule.members[0].angle] += factor * factor * variance;
    }
  });

  const ExprFunction& function = workers_.front().angles;
  Estimate gradient{Vector(inputs.size()), Vector(with_errors ? inputs.size() : 0)};
  function.differentiate(slopes, gradient.values);
  Vector one_angle(angles.size());
  Vector share(inputs.size());
  for (std::size_t i = 0; i < angles.size() && with_errors; ++i) {
    one_angle[i] = std::sqrt(variances[i]);
    function.differentiate(one_angle, share);
    one_angle[i] = 0;
    for (std::size_t p = 0; p < share.size(); ++p)
      gradient.errors[p] = std::hypot(gradient.errors[p], share[p]);
  }
  return gradient;
}

}  // namespace qnag
