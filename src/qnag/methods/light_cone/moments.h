#pragma once

// No cone holds a whole shot. But a shot's mean and variance follow from the terms' means, and from the
// products of those terms whose cones meet, since all others are independent.

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "qnag/methods/meter.h"

namespace qnag::cones {

/// The terms are numbered through all groups in order.
struct TermPairs {
  /// `cones` has the qubits that each term depends on.
  TermPairs(const Experiment& experiment, const std::vector<std::vector<int>>& cones);

  std::vector<const PauliProduct*> terms;
  std::vector<std::array<std::uint32_t, 2>> pairs;  ///< of one group, whose cones meet
  std::vector<std::size_t> first_term = {0};        ///< these two are by group, with one more for the end
  std::vector<std::size_t> first_pair = {0};
};

/// The terms of an experiment, which must outlive the list.
std::vector<const PauliProduct*> terms_of(const Experiment& experiment);

/// Of two that agree on the qubits that they share.
PauliProduct product_of(const PauliProduct& one, const PauliProduct& other);

/// Exact expectations: with no readout error if that is symmetric, and otherwise as they are misread. The
/// experiment must outlive them.
class Moments {
 public:
  virtual ~Moments() = default;
  [[nodiscard]] virtual std::unique_ptr<Moments> copy() const = 0;
  [[nodiscard]] virtual double bytes() const = 0;
  [[nodiscard]] virtual const TermPairs& pairs() const = 0;

  /// Of each term, and then of each pair's product. Only the cones whose angles have changed are run again.
  virtual std::span<const double> at(std::span<const double> angles) = 0;
};

/// For no noise on gates, and symmetric readout errors.
std::unique_ptr<Moments> pure_moments(const Experiment& experiment);

/// Null if the joint cone of some pair is too wide.
std::unique_ptr<Moments> joint_moments(const Experiment& experiment);

/// Each output's shots have the mean and the variance that hardware's would, and one term's have just their
/// distribution. Different outputs are drawn independently.
std::unique_ptr<Meter> moment_meter(SharedExperiment experiment, std::unique_ptr<Moments> moments);

}  // namespace qnag::cones
