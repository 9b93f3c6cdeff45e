#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "qnag/optimize/bounds.h"

namespace qnag {

constexpr double kDefaultMomentum = 0.9;
constexpr double kDefaultTolerance = 1e-10;

struct OptimizerSettings {
  std::string optimizer = "auto-nag";
  std::optional<double> lr;  ///< none: the rule chooses
  double momentum = kDefaultMomentum;
  std::int64_t steps = 1000;
  double tolerance = kDefaultTolerance;  ///< relative; 0 runs every step
  std::uint64_t seed = 0;
  std::size_t batch = 0;          ///< rows a step; 0 takes them all
  std::uint64_t shots = 0;        ///< for each circuit; 0 is exact
  bool growing_shots = false;     ///< `shots` grows by its first value every hundred steps
  std::uint64_t shot_budget = 0;  ///< 0 is no limit
  bool trace = false;             ///< keep every point
  /// The most of `steps` that go to the objective's easier form first. Only for exact rules that search.
  std::int64_t warm_up_steps = 0;
  bool checks_minimum = true;  ///< whether to look for lower ground before saying that a run has converged
  bool may_be_dense = true;    ///< whether auto-nag may keep all the curvature that it has met
  Bounds bounds;

  [[nodiscard]] bool is_sampled() const { return batch > 0 || shots > 0; }
};

/// Throws an InputError for a setting that no run could use.
void check_settings(const OptimizerSettings& settings);

}  // namespace qnag
