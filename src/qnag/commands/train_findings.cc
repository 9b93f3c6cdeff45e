#include "qnag/commands/train_findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "qnag/base/text.h"

namespace qnag {
namespace {

// In the order of Verdict.
constexpr std::array<std::string_view, 3> kVerdictKeys = {"better", "alike", "worse"};
constexpr std::array<std::string_view, 3> kVerdictWords = {"is better than", "cannot be told apart from",
                                                           "is worse than"};

// "a, b and c"
std::string listed(const std::vector<std::string>& items, std::string_view last_link) {
  if (items.size() == 1) return items[0];
  return fmt::format("{}{}{}", fmt::join(items.begin(), items.end() - 1, ", "), last_link, items.back());
}

// A sentence that compares the model with each baseline, beginning with those that beat it.
std::string verdicts(const Scores& scores, const std::vector<Baseline>& baselines) {
  std::vector<std::string> clauses;
  for (const Verdict verdict : {Verdict::worse, Verdict::alike, Verdict::better}) {
    std::vector<std::string> names;
    for (const Baseline& baseline : baselines) {
      if (scores.beside(baseline.fit.headline()) == verdict)
        names.push_back((baseline.key == "baseline" ? "" : "the ") + baseline.short_name);
    }
    if (names.empty()) continue;
    clauses.push_back(fmt::format("{} {}", kVerdictWords[static_cast<int>(verdict)],
                                  listed(names, verdict == Verdict::alike ? " or " : " and ")));
  }
  return fmt::format("It {}.", listed(clauses, ", and "));
}

TableFacts facts_of(const Examples& examples, const Split& split) {
  const TrainingTable& table = examples.table();
  TableFacts facts{.label = table.label.name,
                   .rows = table.rows(),
                   .train_rows = split.train.size(),
                   .test_rows = split.test.size(),
                   .features = table.features.size(),
                   .unlabelled_rows = table.unlabelled_rows,
                   .weightless_rows = table.weightless_rows,
                   .copied_rows = examples.copied_rows(),
                   .repeats_by_nature = examples.is_survey()};
  for (const Column& column : table.features) {
    facts.columns.push_back(column.name);
    facts.filled_cells += column.missing();
  }
  for (const auto& [column, reason] : table.left_out) facts.left_out.push_back({column, reason});
  if (!table.groups.empty()) facts.groups = examples.splitter(0).count_groups(all_rows(table.rows()));
  return facts;
}

ModelScores scores_of(const Fit& fit, const Findings& findings) {
  const Scores& headline = fit.headline();
  ModelScores scores{.train = fit.train.score(), .test = fit.test.score()};
  if (findings.splits.size() > 1) {
    scores.cv = fit.folds.score();
    scores.fold_scores = fit.fold_scores;
  }
  const auto [low, high] = headline.interval();
  const bool can_judge = findings.holds_rows_out() && !std::isnan(low);
  if (can_judge) scores.interval = {low, high};
  std::map<std::string, std::string> verdicts;
  for (const Baseline& baseline : findings.baselines) {
    const Scores& other = baseline.fit.headline();
    scores.*baseline.score = other.score();
    if (baseline.key == "classical") scores.classical_parameter_count = baseline.fit.models[0].network.size();
    if (can_judge) verdicts[baseline.key] = kVerdictKeys[static_cast<int>(headline.beside(other))];
  }
  if (!verdicts.empty()) scores.verdicts = verdicts;
  if (!findings.examples.is_regression() && !headline.empty()) {
    scores.confusion = headline.confusion();
    scores.recall = headline.recall();
  }
  return scores;
}

}  // namespace

std::string Findings::scored_on() const {
  if (splits.size() > 1) return fmt::format("in {}-fold cross-validation", splits.size() - 1);
  return holds_rows_out() ? fmt::format("on {}", counted(splits[0].test.size(), "held-out row"))
                          : "on its own training rows";
}

std::string Findings::sentence(const Fit& fit) const {
  if (!fit.is_usable() || fit.train.empty()) return how_it_ended(fit.candidates[0]) + ".";
  const bool regression = examples.is_regression();
  const auto figure = [&](double score) {
    return regression ? fmt::format("{:.3f}", score) : fmt::format("{:.1f}%", 100 * score);
  };
  const Scores& scores = fit.headline();
  if (!std::isfinite(scores.score()))
    return fmt::format("The {} model has no R² {}, as the target does not vary there.", fit.models[0].name,
                       scored_on());
  std::string text = fmt::format("The {} model scores {}{} {}", fit.models[0].name, regression ? "R² = " : "",
                                 figure(scores.score()), scored_on());
  std::vector<std::string> remarks;
  if (!examples.weights().empty()) remarks.emplace_back("weighted");
  const auto [low, high] = scores.interval();
  const bool can_judge = holds_rows_out() && !std::isnan(low);
  if (can_judge) remarks.push_back(fmt::format("95% interval {} to {}", figure(low), figure(high)));
  if (!remarks.empty()) text += fmt::format(" ({})", fmt::join(remarks, "; "));

  std::vector<std::string> others;
  for (const Baseline& baseline : baselines)
    others.push_back(fmt::format("{} for {}", figure(baseline.fit.headline().score()), baseline.name));
  if (others.empty()) return text + ".";
  return fmt::format("{}, beside {}. {}", text, listed(others, " and "),
                     can_judge ? verdicts(scores, baselines)
                     : holds_rows_out()
                         ? "One row or group is too little to compare them; --cv scores every one."
                         : "With no rows held out, this does not show how any of them does on new ones.");
}

void Findings::add_to(RunResult& result, const Fit& fit) const {
  const Model& model = fit.models[0];
  const Network& network = model.network;
  TrainResult& training = result.training.emplace(TrainResult{.model = model.name,
                                                              .table = facts_of(examples, splits[0]),
                                                              .parameter_count = network.size(),
                                                              .penalty = fit.tuning.penalty,
                                                              .scores = scores_of(fit, *this)});
  if (network.circuit)
    result.set_simulation(network.circuit->qubits, simulation_for(model).method->name,
                          model.simulator.device);
  if (network.has_encoder) training.start_width = fit.tuning.start_width;
  if (!fit.trials.empty()) training.validation.emplace();
  for (const auto& [tuning, loss, error] : fit.trials)
    training.validation->push_back({tuning.penalty, tuning.start_width, loss, error});
  if (!examples.is_regression()) training.classes = model.classes;
  result.finding = sentence(fit);
}

}  // namespace qnag
