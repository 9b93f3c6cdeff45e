#pragma once

// What the four commands that optimize have in common: optimizers side by side, each from several starts.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "qnag/runs/session.h"

namespace qnag {

/// One optimizer's runs.
struct Candidate {
  OptimizerSettings settings;
  std::vector<RunState> starts;
  RunResult result;

  /// The start with the lowest value. One that diverged is chosen only if all did.
  [[nodiscard]] const RunState& best() const;
  [[nodiscard]] std::string label() const;
};

/// Adds a request for each start. Each gets its own random streams.
void request_starts(RunRequest request, const std::vector<Vector>& starts, std::vector<RunRequest>& requests);

/// Runs each of the optimizers from each start.
std::vector<Candidate> run_comparison(Session& session, const std::vector<OptimizerSettings>& optimizers,
                                      const std::vector<Vector>& starts, RunRequest request);

/// The candidate with the lowest value. If several reached the same minimum, the first to reach it.
const Candidate& winner_of(const std::vector<Candidate>& candidates);

/// The best, median and worst of the starts' values. An infinite one stands for a start that has none.
StartsSpread spread_of(Vector values, std::int64_t diverged);

/// Sets the part of the result that every optimizing command has. With no names there are no parameters.
/// For --readout, each qubit takes `per_qubit` parameters.
void describe(Candidate& candidate, const RunOptions& options, const std::vector<std::string>& names,
              std::size_t per_qubit = 1);

/// A clause for a finding, such as "auto-nag converged after 37 steps".
std::string how_it_ended(const Candidate& candidate);

/// Writes the history, the report and the result. Each candidate's result must have its finding, and `report`
/// holds the command's own panels. If it is null, no report is made.
Outcome conclude(Session& session, const std::vector<Candidate>& candidates, Json report);

/// Gives each candidate its finding, and returns the report's panels if they are wanted.
using Review = std::function<Json(std::vector<Candidate>&, const Extras&)>;

/// Likewise for a job that may write no folder. Its outcome then keeps `review` for the extras, so `review`
/// must own what it uses.
Outcome review_and_conclude(Session& session, std::vector<Candidate> candidates, Review review);

}  // namespace qnag
