#pragma once

// Chooses a model's penalty and the width of its start, by validation inside its training rows.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "qnag/learn/examples.h"
#include "qnag/learn/model.h"

namespace qnag {

/// The search begins with this strength for this many steps, and so does the fit that follows it. A strong
/// penalty from the first step would drop a column before the model has found a use for it.
constexpr double kLightestPenalty = 0.25;
constexpr std::int64_t kWarmUpSteps = 100;

struct Tuning {
  double penalty = 1;
  double start_width = 1;
};

struct Trial {
  Tuning tuning;
  double loss = 0;   ///< the mean over the validation rows
  double error = 0;  ///< the standard error of its difference from the best trial's
};

struct SearchLimits {
  std::uint64_t seed = 0;
  std::int64_t steps = kWarmUpSteps;  ///< no stage takes more
  std::optional<double> start_width;  ///< if it is not to be chosen
  /// Gets the share of the longest possible search that a step is. Several threads may call it.
  std::function<void(double)> after_step = [](double) {};
};

/// `model` has its scaling fitted to `rows`, which are merged. There are no trials if the rows are too few to
/// split, or too costly. Throws Interrupted on a request to stop.
std::vector<Trial> search_penalties(const Examples& examples, const Model& model, const RowList& rows,
                                    const SearchLimits& limits);

/// The strongest penalty within one standard error of the best trial: too weak a one costs far more than too
/// strong a one. There must be a trial.
Tuning best_tuning(const std::vector<Trial>& trials);

}  // namespace qnag
