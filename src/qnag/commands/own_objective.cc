#include "qnag/commands/commands.h"
#include "qnag/runs/comparison.h"
#include "qnag/runs/points.h"

namespace qnag {

Outcome minimize_objective(Session& session, const OwnObjective& own) {
  const RunOptions& options = session.options();
  if (own.names.empty()) reject("there is no parameter to minimize over");
  // A value that is noisy for a reason unknown is like a minibatch's: the rate falls to zero over the run.
  const OptimizerSettings defaults{.steps = own.is_noisy || own.takes_shots ? 300 : 10'000,
                                   .batch = own.is_noisy ? 1U : 0U,
                                   .shots = own.takes_shots ? options.simulator.shots.for_value(false) : 0};
  std::vector<Vector> starts = starts_of(options, own.names, {}, [&](Random& random) {
    return random_point(random, own.names.size(), kStartReach);
  });
  for (std::size_t k = 1; k < starts.size() && !options.init.empty(); ++k)
    starts[k] = plus_scaled(starts[0], 5, starts[k]);  // around the given one
  // The caller's code need not be safe in threads, so the runs take turns.
  std::vector<Candidate> candidates = run_comparison(session, contenders_of(options, defaults), starts,
                                                     {.objective = own.make, .bytes = HUGE_VAL});
  for (Candidate& candidate : candidates) {
    describe(candidate, options, own.names);
    candidate.result.batch.reset();
    const RunState& run = candidate.best();
    candidate.result.finding = fmt::format(
        "{}{}.", run.stop_reason == stop::kDiverged ? "" : fmt::format("The value is {:.8g}; ", run.value),
        how_it_ended(candidate));
  }
  return conclude(session, candidates, {{"title", "Minimizing a function"}});
}

}  // namespace qnag
