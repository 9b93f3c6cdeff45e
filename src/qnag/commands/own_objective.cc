#include "qnag/commands/energy_runs.h"
#include "qnag/commands/minimize.h"
#include "qnag/runs/points.h"

namespace qnag {

std::vector<Vector> starts_around_init(const RunOptions& options, const std::vector<std::string>& names) {
  if (names.empty()) reject("there is no parameter to minimize over");
  std::vector<Vector> starts = starts_of(
      options, names, {}, [&](Random& random) { return random_point(random, names.size(), kStartReach); });
  for (std::size_t k = 1; k < starts.size() && !options.init.empty(); ++k)
    starts[k] = plus_scaled(starts[0], 5, starts[k]);
  return starts;
}

void describe_value(Candidate& candidate, const RunOptions& options, const std::vector<std::string>& names) {
  describe(candidate, options, names);
  candidate.result.batch.reset();
  candidate.result.finding =
      candidate.best().stop_reason == stop::kDiverged
          ? how_it_ended(candidate) + "."
          : fmt::format("The value is {:.8g}; {}{}.", candidate.result.best_known_value(),
                        how_it_ended(candidate), shots_remark(candidate));
}

Outcome minimize_objective(Session& session, const OwnObjective& own) {
  const RunOptions& options = session.options();
  const std::vector<Vector> starts = starts_around_init(options, own.names);
  // A value with noise of an unknown kind is treated like a minibatch's: the rate falls to zero over the run.
  const OptimizerSettings defaults{.steps = own.is_noisy || own.takes_shots ? 300 : 10'000,
                                   .batch = own.is_noisy ? 1U : 0U,
                                   .shots = own.takes_shots ? options.simulator.shots.for_value(false) : 0};
  // The caller's code need not be thread-safe. Runs that claim unlimited memory take turns.
  std::vector<Candidate> candidates = run_comparison(session, optimizers_of(options, defaults), starts,
                                                     {.objective = own.make, .bytes = HUGE_VAL});
  for (Candidate& candidate : candidates) describe_value(candidate, options, own.names);
  return review_and_conclude(session, std::move(candidates),
                             [](auto&, const Extras&) { return Json{{"title", "Minimizing a function"}}; });
}

}  // namespace qnag
