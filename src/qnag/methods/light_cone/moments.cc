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
void add_two_valued(std::size_t output, const OneShot& shot, std::uint64_t shots, Random& random,
                    ShotSums& sums) {
  const auto count = static_cast<double>(shots);
  const double above = std::pow(shot.bound - shot.mean, 2);
  const double below = std::pow(shot.bound + shot.mean, 2);
  const double chance =
      std::min(std::max(0.5, shot.variance / (shot.variance + above)), below / (shot.variance + below));
  if (!(shot.variance > 0 && chance > 0 && chance < 1)) return sums.add(output, shot.mean, count);
  const auto high = static_cast<double>(random.binomial(shots, chance));
  sums.add(output, shot.mean + std::sqrt(shot.variance * (1 - chance) / chance), high);
  sums.add(output, shot.mean - std::sqrt(shot.variance * chance / (1 - chance)), count - high);
}

class MomentSampler final : public TermSampler {
 public:
  MomentSampler(const ReadoutErrors& readout_errors, std::unique_ptr<Moments> moments)
      : moments_(std::move(moments)) {
    const TermPairs& found = moments_->pairs();
    const bool is_scaled = readout_errors.is_symmetric();
    const auto add_factor = [&](const PauliProduct& pauli) {
      factors_.push_back(is_scaled ? readout_errors.scale(pauli) : 1);
    };
    for (const PauliProduct* term : found.terms) add_factor(*term);
    for (const auto& [one, other] : found.pairs)
      add_factor(product_of(*found.terms[one], *found.terms[other]));
  }

  void prepare(std::span<const double> angles) override { exact_ = moments_->at(angles); }

  void add_shots(std::size_t basis, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
                 ShotSums& sums) override {
    const TermPairs& found = moments_->pairs();
    const std::size_t first = found.first_term[basis];
    const auto as_read = [&](std::size_t i) { return exact_[i] * factors_[i]; };
    std::vector<OneShot> outputs(sums.sums.size());
    for (std::size_t t = 0; t < shares.size(); ++t) {
      const auto [output, weight] = shares[t];
      outputs[output].mean += weight * as_read(first + t);
      outputs[output].variance += weight * weight * (1 - as_read(first + t) * as_read(first + t));
      outputs[output].bound += std::abs(weight);
    }
    for (std::size_t p = found.first_pair[basis]; p < found.first_pair[basis + 1]; ++p) {
      const auto [s, t] = found.pairs[p];
      const TermShare& one = shares[s - first];
      const TermShare& other = shares[t - first];
      if (one.output == other.output)
        outputs[one.output].variance +=
            2 * one.weight * other.weight * (as_read(found.terms.size() + p) - as_read(s) * as_read(t));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) add_two_valued(i, outputs[i], shots, random, sums);
  }

 private:
  std::unique_ptr<Moments> moments_;
  Vector factors_;  // that readout errors put on each
  std::span<const double> exact_;
};

}  // namespace

std::vector<Observable> each_term(const CircuitTask& task) {
  std::vector<Observable> readouts;
  for (const Basis& basis : task.samples()->bases) {
    for (const PauliProduct& term : basis.terms) readouts.push_back({{{1, term}}});
  }
  return readouts;
}

PauliProduct product_of(const PauliProduct& one, const PauliProduct& other) {
  PauliProduct product;
  std::ranges::set_symmetric_difference(one.factors, other.factors, std::back_inserter(product.factors));
  return product;
}

TermPairs::TermPairs(const CircuitTask& task, const std::vector<std::vector<int>>& cones) {
  std::vector<std::uint32_t> last_partner(cones.size());  // 0 stands for none, as term 0 has no earlier one
  std::uint32_t term = 0;
  for (const Basis& basis : task.samples()->bases) {
    for (const PauliProduct& own : basis.terms) terms.push_back(&own);
    std::vector<std::vector<std::uint32_t>> earlier_on(task.circuit.qubits);
    for (first_term.push_back(terms.size()); term < first_term.back(); ++term) {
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

std::unique_ptr<TermSampler> moment_sampler(const ReadoutErrors& errors, std::unique_ptr<Moments> moments) {
  return std::make_unique<MomentSampler>(errors, std::move(moments));
}

}  // namespace qnag::cones
