#include "qnag/runs/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/problems/parameter_readout.h"
#include "qnag/report/panels.h"
#include "qnag/report/report.h"
#include "qnag/stored/result_file.h"
#include "qnag/table/csv_output.h"

namespace qnag {
namespace {

// The key by which runs are ranked. A run with shots is ranked by its exact value if it has one, so that a
// lucky estimate does not win.
std::pair<bool, double> standing(const RunState& run) {
  const double value = run.best_known_value();
  return {run.stop_reason == stop::kDiverged, std::isnan(value) ? HUGE_VAL : value};
}

// The lowest candidate and those that tie with it to within rounding, in the order in which they reached that
// value.
std::vector<const Candidate*> front_runners(const std::vector<Candidate>& candidates) {
  const Candidate& lowest = *std::ranges::min_element(
      candidates, {}, [](const Candidate& candidate) { return standing(candidate.best()); });
  const RunState& best = lowest.best();
  const double fall = best.start_value - best.value;
  const double level = best.value + 1e-9 * std::min(fall, std::max(std::abs(best.value), 1e-3 * fall));
  if (lowest.settings.is_sampled() || standing(best).first || !(fall > 0)) return {&lowest};
  std::vector<const Candidate*> tied;
  for (const Candidate& candidate : candidates) {
    if (standing(candidate.best()) <= std::pair(false, level)) tied.push_back(&candidate);
  }
  // A run reaches the minimum at the step after which its value never rises above `level` again.
  const bool all_converged = std::ranges::all_of(
      tied, [](const Candidate* candidate) { return candidate->best().stop_reason == stop::kConverged; });
  std::ranges::stable_sort(tied, {}, [&](const Candidate* candidate) -> std::int64_t {
    const Vector& values = candidate->best().history.values;
    if (all_converged) return candidate->best().steps;
    return values.rend() -
           std::find_if(values.rbegin(), values.rend(), [&](double value) { return value > level; });
  });
  return tied;
}

std::string comparison(const std::vector<Candidate>& candidates) {
  const std::vector<const Candidate*> tied = front_runners(candidates);
  if (tied[0]->best().stop_reason == stop::kDiverged) return "Every run diverged.";
  if (tied.size() == 1)
    return fmt::format("Of {} runs, {} ended lowest.", candidates.size(), tied[0]->label());
  return fmt::format("Of {} runs, {} reached the same minimum, and {} got there first.", candidates.size(),
                     tied.size(), tied[0]->label());
}

std::vector<TracedStep> trajectory_of(const RunState& run, const RunOptions& options, std::size_t per_qubit) {
  std::optional<ParameterReadout> readout;
  if (options.readout) readout.emplace(per_qubit, options.simulator.over());
  const History& history = run.history;
  std::vector<TracedStep> trajectory;
  for (std::size_t step = 0; step < history.points.size(); ++step) {
    trajectory.push_back({step, history.values[step], history.points[step], history.lookaheads[step]});
    if (!readout) continue;
    Random random(options.seed, Purpose::readout, step);
    const auto [exact, sampled] =
        readout->read(history.points[step], options.simulator.shots.value_or(kDefaultShots), random);
    trajectory.back().readout = sampled;
    trajectory.back().readout_exact = exact;
  }
  return trajectory;
}

std::string history_csv(const std::vector<Candidate>& candidates) {
  std::string text = "run,step,value,gradient_norm,evaluations,shots,restart\n";
  const auto cell = [](double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; };
  for (const Candidate& candidate : candidates) {
    const History& history = candidate.best().history;
    const std::string label = csv_cell(candidate.label());
    for (std::size_t step = 0; step < history.values.size(); ++step) {
      fmt::format_to(std::back_inserter(text), "{},{},{},{},{:.0f},{:.0f},{:d}\n", label, step,
                     cell(history.values[step]), cell(history.gradient_norms[step]),
                     history.evaluations[step], history.shots[step],
                     std::ranges::binary_search(history.restarts, static_cast<double>(step)));
    }
  }
  return text;
}

}  // namespace

const RunState& Candidate::best() const { return *std::ranges::min_element(starts, {}, standing); }

std::string Candidate::label() const {
  return settings.lr ? fmt::format("{} lr={:g}", settings.optimizer, *settings.lr) : settings.optimizer;
}

const Candidate& winner_of(const std::vector<Candidate>& candidates) {
  return *front_runners(candidates).front();
}

void request_starts(RunRequest request, const std::vector<Vector>& starts,
                    std::vector<RunRequest>& requests) {
  const std::uint64_t seed = request.settings.seed;
  for (std::size_t k = 0; k < starts.size(); ++k) {
    request.start = starts[k];
    request.settings.seed = k == 0 ? seed : Random(seed, Purpose::start, k, 1).bits();
    requests.push_back(request);
  }
}

std::vector<Candidate> run_comparison(Session& session, const std::vector<OptimizerSettings>& optimizers,
                                      const std::vector<Vector>& starts, RunRequest request) {
  std::vector<RunRequest> requests;
  for (const OptimizerSettings& optimizer : optimizers) {
    request.settings = optimizer;
    request_starts(request, starts, requests);
  }
  std::vector<RunState> runs = session.run(requests);
  std::vector<Candidate> candidates;
  auto run = std::make_move_iterator(runs.begin());
  for (const OptimizerSettings& optimizer : optimizers) {
    candidates.push_back({optimizer, {run, run + std::ssize(starts)}});
    run += std::ssize(starts);
  }
  return candidates;
}

StartsSpread spread_of(Vector values, std::int64_t diverged) {
  StartsSpread spread{.values = values, .diverged = diverged};
  std::erase(values, HUGE_VAL);
  std::ranges::sort(values);
  if (values.empty()) return spread;
  spread.best = values.front();
  spread.median = values[values.size() / 2];
  spread.worst = values.back();
  return spread;
}

void describe(Candidate& candidate, const RunOptions& options, const std::vector<std::string>& names,
              std::size_t per_qubit) {
  const RunState& run = candidate.best();
  RunResult& result = candidate.result = {.optimizer = candidate.settings.optimizer,
                                          .value = run.value,
                                          .steps = run.steps,
                                          .evaluations = run.evaluations,
                                          .stop_reason = run.stop_reason};
  if (!names.empty()) result.parameters = {names, run.point};
  if (!std::isnan(run.lr)) result.lr = run.lr;
  if (run.stop_reason == stop::kDiverged) {
    result.stable_lr = run.stable_lr;
    result.diagnosis = run.diagnosis;
  }
  if (candidate.settings.batch > 0) result.batch = candidate.settings.batch;
  if (candidate.settings.shots > 0) {
    result.shots = {run.std_error, run.exact_value};
    for (const RunState& start : candidate.starts) result.shots->total_shots += start.shots;
  }
  if (candidate.starts.size() > 1) {
    Vector values;
    for (const RunState& start : candidate.starts)
      values.push_back(start.stop_reason == stop::kDiverged ? HUGE_VAL : standing(start).second);
    result.starts = spread_of(std::move(values),
                              std::ranges::count(candidate.starts, stop::kDiverged, &RunState::stop_reason));
  }
  if (options.trace || options.readout) result.trajectory = trajectory_of(run, options, per_qubit);
}

std::string how_it_ended(const Candidate& candidate) {
  const RunState& run = candidate.best();
  const std::string steps = counted(run.steps, "step");
  if (run.stop_reason == stop::kDiverged)
    return fmt::format("{} diverged after {}: {}", candidate.settings.optimizer, steps, run.diagnosis);
  const char* const how = run.stop_reason == stop::kConverged   ? "converged after"
                          : run.stop_reason == stop::kStalled   ? "stalled after"
                          : run.stop_reason == stop::kShotLimit ? "spent its shot budget in"
                          : run.stop_reason == stop::kStepLimit ? "stopped at its limit of"
                                                                : "was interrupted after";
  return fmt::format("{} {} {}", candidate.label(), how, steps);
}

Outcome conclude(Session& session, const std::vector<Candidate>& candidates, Json report) {
  const Candidate& winner = winner_of(candidates);
  const bool all_diverged = winner.best().stop_reason == stop::kDiverged;
  JobResult result{.finding = winner.result.finding,
                   .best_run = static_cast<std::size_t>(&winner - candidates.data())};
  for (const Candidate& candidate : candidates) result.runs.push_back(candidate.result);
  if (candidates.size() > 1) {
    result.finding = fmt::format("{} {}", comparison(candidates), result.finding);
  } else if (session.interrupted()) {
    result.runs[0].stop_reason = stop::kInterrupted;
  }
  const bool has_report = !report.is_null();
  if (has_report) {
    report.update({{"finding", result.finding},
                   {"command", session.options().command_line},
                   {"version", QNAG_VERSION}});
    for (const Candidate& candidate : candidates)
      report["runs"].push_back(
          run_panel(candidate.label(), candidate.best(), candidate.result, run_to_json(candidate.result)));
  }
  if (session.saves()) {
    session.save(run_file::kHistory, history_csv(candidates));
    session.save(run_file::kReport, render_report(report));
  }
  Outcome outcome = session.close(std::move(result), all_diverged);
  for (const Candidate& candidate : candidates) outcome.histories.push_back(candidate.best().history);
  if (has_report && session.context().returns_report) outcome.report_data = to_text(report);
  return outcome;
}

Outcome review_and_conclude(Session& session, std::vector<Candidate> candidates, Review review) {
  auto with_extras = [&session, candidates = std::move(candidates),
                      review = std::move(review)](Extras wanted) mutable {
    wanted.references = wanted.references && session.options().reference.value_or(true);
    Json report = review(candidates, wanted);
    return conclude(session, candidates, wanted.report ? std::move(report) : Json());
  };
  if (session.keeps_folder())
    return with_extras({.references = !session.interrupted(), .report = session.reports()});
  Outcome outcome = with_extras({});
  outcome.with_extras = std::move(with_extras);
  return outcome;
}

}  // namespace qnag
