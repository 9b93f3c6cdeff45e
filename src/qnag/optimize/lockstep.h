#pragma once

// Several runs on one small circuit take their steps together, so that their points fill the lanes of a
// vector.

#include <span>

#include "qnag/optimize/run.h"

namespace qnag {

/// Evaluates, as one batch, the points that these runs' next steps ask for first. Each run must then take
/// that step. A row's bits do not depend on the others, so neither do a run's on its company.
inline void evaluate_ahead(std::span<Run* const> runs, BatchObjective& objective) {
  std::vector<Evaluation*> wanted;
  wanted.reserve(runs.size());
  for (Run* const run : runs) {
    if (Evaluation* const next = run->next_evaluation()) wanted.push_back(next);
  }
  if (!wanted.empty()) objective.evaluate(wanted);
}

}  // namespace qnag
