#include <algorithm>

#include "qnag/base/text.h"
#include "qnag/commands/commands.h"
#include "qnag/problems/formula.h"
#include "qnag/report/panels.h"
#include "qnag/runs/comparison.h"
#include "qnag/runs/points.h"

namespace qnag {
namespace {

std::string point_text(const std::vector<std::string>& names, const Vector& point) {
  std::string text;
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 4); ++i)
    text += fmt::format("{}{} = {:.8g}", i > 0 ? ", " : "", names[i], point[i]);
  return names.size() > 4 ? text + ", ..." : text;
}

}  // namespace

Outcome run_command(const DescendRequest& request, Session& session) {
  const RunOptions& options = request.run;
  const auto* named = std::ranges::find(kLandscapes, fold_case(trim(request.formula)), &Landscape::name);
  const Landscape landscape = named != std::end(kLandscapes) ? *named : Landscape{"formula", request.formula};
  const Formula formula = parse_formula(landscape.formula);
  const std::vector<std::string>& names = formula.variables;
  if (names.empty())
    reject("the formula {} has no variable, so there is nothing to minimize", quote(request.formula));
  if (names.size() == 1 && names[0].size() > 3 && formula.graph.size() == 1) {
    reject("there is no landscape {}; there are rosenbrock, bowl and ripples", quote(names[0]));
  }
  if (!options.readout) options.simulator.require_none("a formula", "need --readout");
  static_cast<void>(options.simulator.over());  // refuses a bad method or device before the run

  // The usual start is positive, where logarithms and roots exist, and off the lines of symmetry.
  Vector usual(names.size());
  for (std::size_t i = 0; i < usual.size(); ++i)
    usual[i] = 0.5 + 0.25 * static_cast<double>(i) / static_cast<double>(usual.size());
  if (!landscape.start.empty()) usual = read_point(std::string(landscape.start), "--init", names, {});
  FormulaObjective objective(formula);
  const double reach = std::max(3.0, norm(usual));
  const std::vector<Vector> starts = starts_of(options, names, usual, [&](Random& random) {
    Vector point = random_point(random, names.size(), reach);
    for (int tries = 0; tries < 100 && !std::isfinite(objective.evaluate(point, {})); ++tries)
      point = random_point(random, names.size(), reach);
    return std::isfinite(objective.evaluate(point, {})) ? point : usual;
  });
  Vector gradient(names.size());
  if (const double value = objective.evaluate(starts[0], gradient);
      !std::isfinite(value) || !all_finite(gradient)) {
    reject("{} is undefined (not a finite number) at the start, {}; choose another with --init",
           std::isfinite(value) ? "the formula's gradient" : "the formula", point_text(names, starts[0]));
  }

  const auto optimizers = optimizers_of(options, {.steps = 10'000, .trace = names.size() <= 2});
  session.open(std::string(landscape.name), Fingerprint().add(landscape.formula).add(starts[0]));
  std::vector<Candidate> candidates =
      run_comparison(session, optimizers, starts,
                     {.objective = [&](Team&) { return std::make_unique<FormulaObjective>(formula); }});

  std::vector<const RunState*> runs = {&winner_of(candidates).best()};
  for (Candidate& candidate : candidates) {
    describe(candidate, options, names);
    const RunState& run = *runs.emplace_back(&candidate.best());
    candidate.result.finding = run.stop_reason == stop::kDiverged
                                   ? how_it_ended(candidate) + "."
                                   : fmt::format("The value is {:.8g} at {}; {}.", run.value,
                                                 point_text(names, run.point), how_it_ended(candidate));
  }
  return conclude(session, candidates,
                  {{"title", fmt::format("Descending {}", landscape.formula)},
                   {"landscape", landscape_panel(objective, names, runs, 2'000'000 / formula.graph.size())}});
}

}  // namespace qnag
