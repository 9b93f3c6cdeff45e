#pragma once

// What a run of train found: in a sentence, in the result's keys, and in the report's panels.

#include <string>
#include <vector>

#include "qnag/commands/fitter.h"

namespace qnag {

/// A simpler model that is scored on the same splits, for comparison.
struct Baseline {
  std::string key;  ///< "constant", "baseline" or "classical"
  double ModelScores::* score;
  std::string name;  ///< in a sentence
  std::string short_name;
  Fit fit;
};

struct Findings {
  const Examples& examples;
  const std::vector<Split>& splits;
  std::vector<Baseline> baselines;  ///< those that have scores

  [[nodiscard]] bool holds_rows_out() const { return splits.size() > 1 || !splits[0].test.empty(); }

  /// Which rows the finding's score is of, as in "on 30 held-out rows".
  [[nodiscard]] std::string scored_on() const;

  [[nodiscard]] std::string sentence(const Fit& fit) const;

  /// Adds what only train has to a result.
  void add_to(RunResult& result, const Fit& fit) const;

  /// `is_whole` is false for a run that has no model, or must end promptly.
  [[nodiscard]] Json report(const Fit& fit, const std::string& table_name, bool is_whole) const;
};

}  // namespace qnag
