// The panels of train's report.

#include "qnag/commands/train_findings.h"
#include "qnag/report/decision_panel.h"
#include "qnag/report/panels.h"

namespace qnag {
namespace {

Json scores_panel(const Fit& fit, const std::string& name, const Findings& findings) {
  const Scores& scores = fit.headline();
  Json panel = {{"name", name},
                {"score", scores.score()},
                {"train_score", fit.train.score()},
                {"folds", fit.fold_scores}};
  if (const auto interval = scores.interval(); findings.holds_rows_out() && !std::isnan(interval.first))
    panel["interval"] = interval;
  return panel;
}

void add_predictions(Json& panel, const Scores& scores, std::size_t classes) {
  constexpr std::size_t kMaxShownClasses = 60;
  constexpr std::size_t kMaxShownRows = 600;
  if (classes > 0) panel["recall"] = rounded(scores.recall());
  if (classes > 0 && classes <= kMaxShownClasses) panel["confusion"] = scores.confusion();
  for (const std::size_t i : thinned(classes == 0 ? scores.size() : 0, kMaxShownRows))
    panel["fit"].push_back({scores.actual(i), scores.predicted(i)});
}

// The circuit's drawing, with the encoder before its gates and the readouts after them.
Json model_circuit_panel(const Network& network) {
  Json panel = circuit_panel(*network.circuit);
  panel["model"] = {
      {"features", network.features}, {"angles", network.encoder().outputs}, {"outputs", network.outputs}};
  for (const Observable& readout : network.readouts)
    panel["model"]["readouts"].push_back(print_pauli(readout.terms[0].pauli));
  return panel;
}

}  // namespace

Json Findings::report(const Fit& fit, const std::string& table_name, bool is_whole) const {
  const Model& model = fit.models[0];
  Json report = {{"title", fmt::format("Predicting {} in {}", model.label, table_name)},
                 {"value_name", "loss"},
                 {"classes", model.classes},
                 {"label", model.label},
                 {"scored_on", scored_on()}};
  if (model.network.circuit) report["circuit"] = model_circuit_panel(model.network);
  if (!is_whole || fit.train.empty()) return report;

  Json& panels = report["scores"] = Json::array({scores_panel(fit, model.name + " model", *this)});
  add_predictions(panels.back(), fit.headline(), model.classes.size());
  for (const Baseline& baseline : baselines) {
    panels.push_back(scores_panel(baseline.fit, baseline.short_name, *this));
    if (baseline.key == "baseline")
      add_predictions(panels.back(), baseline.fit.headline(), model.classes.size());
  }
  for (const auto& [tuning, loss, error] : fit.trials)
    report["validation"].push_back({tuning.penalty, tuning.start_width, loss, error});
  report["chosen"] = {fit.tuning.penalty, fit.tuning.start_width};
  report["warms_up"] = fit.warms_up;
  report["decisions"] = decision_panel(model, examples.table(), splits[0]);
  return report;
}

}  // namespace qnag
