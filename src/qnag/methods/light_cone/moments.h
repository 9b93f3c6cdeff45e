#pragma once

// No cone holds a whole shot. But a shot's mean and variance follow from the terms' means, and from the
// products of those terms whose cones meet, since all others are independent.

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "qnag/methods/light_cone/shapes.h"

namespace qnag::cones {

/// The terms are numbered through all bases in order.
struct TermPairs {
  /// `cones` has the qubits that each term depends on.
  TermPairs(const CircuitTask& task, const std::vector<std::vector<int>>& cones);

  std::vector<const PauliProduct*> terms;
  std::vector<std::array<std::uint32_t, 2>> pairs;  ///< of one basis, whose cones meet
  std::vector<std::size_t> first_term = {0};        ///< these two are by basis, with one more for the end
  std::vector<std::size_t> first_pair = {0};
};

/// Each term of a task's bases, as a readout of its own.
std::vector<Observable> each_term(const CircuitTask& task);

/// Of two that agree on the qubits that they share.
PauliProduct product_of(const PauliProduct& one, const PauliProduct& other);

/// Exact expectations: with no readout error if that is symmetric, and otherwise as they are misread. Each
/// thread needs its own.
class Moments {
 public:
  virtual ~Moments() = default;
  [[nodiscard]] virtual const TermPairs& pairs() const = 0;

  /// Of each term, and then of each pair's product. Only the cones whose angles have changed are run again.
  virtual std::span<const double> at(std::span<const double> angles) = 0;
};

/// For a task of samples. The first is for a pure state with symmetric readout errors, and takes the shapes
/// of `each_term`.
Offer offer_pure_moments(const CircuitTask& task, Shapes of_terms, const Chooser& chooser);
Offer offer_joint_moments(const CircuitTask& task, const Chooser& chooser);

/// Each output's shots have the mean and the variance that a device's would, and one term's have just their
/// distribution. Different outputs are drawn independently.
std::unique_ptr<TermSampler> moment_sampler(const ReadoutErrors& errors, std::unique_ptr<Moments> moments);

}  // namespace qnag::cones
