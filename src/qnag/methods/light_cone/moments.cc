#include "qnag/methods/light_cone/moments.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/memory.h"

namespace qnag::cones {
namespace {

struct OneShot {
  double mean = 0;
  double variance = 0;
  double bound = 0;  // of its size
};

// A shot takes one of two values, as evenly as the bound allows.
void add_shots(std::size_t output, const OneShot& shot, std::uint64_t shots, Random& random, ShotSums& sums) {
  const auto count = static_cast<double>(shots);
  const double above = std::pow(shot.bound - shot.mean, 2);
  const double below = std::pow(shot.bound + shot.mean, 2);
  const double chance =
      std::min(std::max(0.5, shot.variance / (shot.variance + above)), below / (shot.variance + below));
  if (shots == 0 || !(shot.variance > 0 && chance > 0 && chance < 1))
    return sums.add(output, shot.mean, std::max(count, 1.0));
  const auto high = static_cast<double>(random.binomial(shots, chance));
  sums.add(output, shot.mean + std::sqrt(shot.variance * (1 - chance) / chance), high);
  sums.add(output, shot.mean - std::sqrt(shot.variance * chance / (1 - chance)), count - high);
}

class MomentMeter final : public Meter {
 public:
  MomentMeter(SharedExperiment experiment, std::unique_ptr<Moments> moments)
      : experiment_(std::move(experiment)), moments_(std::move(moments)) {
    const TermPairs& found = moments_->pairs();
    const ReadoutErrors& readout_errors = experiment_->readout_errors;
    const bool is_scaled = readout_errors.is_symmetric();
    const auto add_factor = [&](const PauliProduct& pauli) {
      factors_.push_back(is_scaled ? readout_errors.scale(pauli) : 1);
    };
    for (const PauliProduct* term : found.terms) add_factor(*term);
    for (const auto& [one, other] : found.pairs)
      add_factor(product_of(*found.terms[one], *found.terms[other]));
  }

  [[nodiscard]] std::unique_ptr<Meter> copy() const override {
    return std::make_unique<MomentMeter>(experiment_, moments_->copy());
  }
  [[nodiscard]] double bytes() const override { return moments_->bytes(); }
  void prepare(std::span<const double> angles) override { exact_ = moments_->at(angles); }

  void measure(std::size_t group, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
               ShotSums& sums) override {
    const TermPairs& found = moments_->pairs();
    const std::size_t first = found.first_term[group];
    const auto as_read = [&](std::size_t i) { return exact_[i] * factors_[i]; };
    std::vector<OneShot> outputs(sums.sums.size());
    for (std::size_t t = 0; t < shares.size(); ++t) {
      const auto [output, weight] = shares[t];
      outputs[output].mean += weight * as_read(first + t);
      outputs[output].variance += weight * weight * (1 - as_read(first + t) * as_read(first + t));
      outputs[output].bound += std::abs(weight);
    }
    for (std::size_t p = found.first_pair[group]; p < found.first_pair[group + 1]; ++p) {
      const auto [s, t] = found.pairs[p];
      const TermShare& one = shares[s - first];
      const TermShare& other = shares[t - first];
      if (one.output == other.output)
        outputs[one.output].variance +=
            2 * one.weight * other.weight * (as_read(found.terms.size() + p) - as_read(s) * as_read(t));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) add_shots(i, outputs[i], shots, random, sums);
  }

 private:
  SharedExperiment experiment_;
  std::unique_ptr<Moments> moments_;
  Vector factors_;  // that readout errors put on each
  std::span<const double> exact_;
};

}  // namespace

std::vector<const PauliProduct*> terms_of(const Experiment& experiment) {
  std::vector<const PauliProduct*> terms;
  for (const TermGroup& group : experiment.groups) {
    for (const PauliProduct& term : group.terms) terms.push_back(&term);
  }
  return terms;
}

PauliProduct product_of(const PauliProduct& one, const PauliProduct& other) {
  PauliProduct product;
  std::ranges::set_symmetric_difference(one.factors, other.factors, std::back_inserter(product.factors));
  return product;
}

TermPairs::TermPairs(const Experiment& experiment, const std::vector<std::vector<int>>& cones)
    : terms(terms_of(experiment)) {
  std::vector<std::uint32_t> last_partner(terms.size());  // 0 stands for none, as term 0 has no earlier one
  std::uint32_t term = 0;
  for (const TermGroup& group : experiment.groups) {
    std::vector<std::vector<std::uint32_t>> earlier_on(experiment.circuit.qubits);
    for (first_term.push_back(term + group.terms.size()); term < first_term.back(); ++term) {
      abandon_if_overdue();
      for (const int qubit : cones[term]) {
        for (const std::uint32_t other : earlier_on[qubit]) {
          if (std::exchange(last_partner[other], term) != term) pairs.push_back({other, term});
        }
        earlier_on[qubit].push_back(term);
      }
      require_memory(64 * static_cast<double>(pairs.size()), "the variance of shots of so many terms");
    }
    first_pair.push_back(pairs.size());
  }
}

std::unique_ptr<Meter> moment_meter(SharedExperiment experiment, std::unique_ptr<Moments> moments) {
  return std::make_unique<MomentMeter>(std::move(experiment), std::move(moments));
}

}  // namespace qnag::cones
