#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>

#include "qnag/base/text.h"
#include "qnag/jobs/commands.h"
#include "qnag/jobs/contest.h"
#include "qnag/jobs/model_file.h"
#include "qnag/jobs/options.h"
#include "qnag/jobs/panels.h"
#include "qnag/jobs/recipe.h"
#include "qnag/jobs/scores.h"
#include "qnag/optimize/rule.h"
#include "qnag/problems/network_runner.h"
#include "qnag/qasm/qasm.h"

namespace qnag {
namespace {

constexpr std::size_t kMostFullBatchRows = 20'000;
constexpr std::int64_t kMinibatchRows = 32;

// The split of the model that is kept, then any folds of its training rows.
std::vector<Split> splits_of(const TrainingTable& table, const JobSettings& settings) {
  const double share = settings.holdout.value_or(settings.cv ? 0 : 0.2);
  if (!(share >= 0 && share < 1)) reject("--holdout is {}, but must be at least 0 and below 1", share);
  std::vector<Split> splits = {hold_out(table.label, share, settings.seed)};
  if (!settings.cv) return splits;
  const std::int64_t most = std::min<std::int64_t>(1000, std::ssize(splits[0].train));
  if (*settings.cv < 2 || *settings.cv > most)
    reject("--cv is {}, but must be from 2 to {} here", *settings.cv, most);
  std::ranges::move(make_folds(table.label, splits[0].train, *settings.cv, settings.seed),
                    std::back_inserter(splits));
  return splits;
}

OptimizerSettings defaults_for(const NetworkRunner& runner, std::size_t rows, const JobSettings& settings) {
  const bool quantum = runner.network().circuit.has_value();
  OptimizerSettings defaults{.steps = quantum ? 200 : 1000};
  defaults.shots =
      !quantum ? 0
               : shots_of(settings, settings.shots.empty() && !runner.has_exact_value() ? kDefaultShots : 0);
  const bool can_sample = std::ranges::all_of(
      settings.optimizer, [](const std::string& name) { return find_rule(name).make_sampled != nullptr; });
  const std::int64_t batch = settings.batch.value_or(
      quantum && can_sample && (rows > kMostFullBatchRows || defaults.shots > 0) ? kMinibatchRows : 0);
  if (batch < 0) reject("--batch is {}, but must be a number of rows, or 0 for all of them", batch);
  defaults.batch = std::cmp_less(batch, rows) ? batch : 0;
  // Enough steps to see each row a few times, and a small table many times.
  if (defaults.batch > 0)
    defaults.steps = std::max(3 * static_cast<std::int64_t>(rows),
                              std::min<std::int64_t>(1'000'000, 500 * static_cast<std::int64_t>(rows))) /
                     batch;
  if (defaults.shots > 0) defaults.steps = 500;
  return defaults;
}

Fingerprint fingerprint_of(const TrainingTable& table, const Model& model, const Vector& start) {
  Fingerprint fingerprint;
  const auto add = [&](const Column& column) {
    fingerprint.add(column.name).add(column.values);
    for (const std::string& category : column.categories) fingerprint.add(category);
  };
  std::ranges::for_each(table.features, add);
  add(table.label);
  return fingerprint.add(model.network.circuit ? write_qasm(*model.network.circuit) : "").add(start);
}

// One kind of model with one optimizer, fitted to each split.
struct Fit {
  std::vector<Model> models;
  std::vector<Entrant> entrants;
  Scores train;
  Scores test;
  Scores folds;

  [[nodiscard]] const Scores& held_out() const {
    return folds.actual.empty() ? (test.actual.empty() ? train : test) : folds;
  }
};

class Training {
 public:
  Training(const TrainingTable& table, Session& session)
      : table_(table),
        session_(session),
        settings_(session.settings()),
        regression_(!table.label.is_text),
        splits_(splits_of(table, settings_)) {}

  Trained run(bool with_baseline) {
    const Recipe recipe(table_, settings_, session_.context());
    const std::vector<Model> models = prepare(recipe);
    const NetworkRunner runner(models[0].network, models[0].hardware, kBlockRows);
    if (settings_.explain && runner.compiled()) session_.context().note(explain(*runner.compiled()));
    const auto contenders =
        contenders_of(settings_, defaults_for(runner, splits_[0].train.size(), settings_));
    if (!runner.has_exact_value())
      scoring_ = {.seed = settings_.seed, .shots = std::max(contenders[0].shots, kDefaultShots)};
    if (settings_.init.ends_with(run_file::kModel) && (splits_.size() > 1 || !splits_[0].test.empty())) {
      session_.context().note(
          "warning: if the model in --init was trained on rows that are held out here, the score is too "
          "high");
    }
    session_.open(name(), fingerprint_of(table_, models[0], starts_for(models[0], settings_)[0]));

    std::vector<Fit> fits = fit(recipe, models, contenders, settings_);
    if (with_baseline && !session_.interrupted()) {
      const Recipe linear = Recipe::baseline(table_);
      JobSettings from_zeros;
      from_zeros.init = "zeros";
      baseline_ = std::move(fit(linear, prepare(linear), {{.tolerance = 1e-6}}, from_zeros).front());
    }
    std::vector<Entrant> entrants;
    for (Fit& each : fits) entrants.push_back(described(each));
    const Fit& best = fits[&winner_of(entrants) - entrants.data()];
    const bool has_model = is_usable(best.entrants[0]);
    if (has_model && session_.saves())
      session_.save(run_file::kModel, to_text(model_to_json(best.models[0]), true));
    if (const auto& circuit = models[0].network.circuit)
      session_.save(run_file::kCircuit, write_qasm(*circuit));
    return {conclude(session_, entrants, session_.reports() ? report(best, has_model) : Json()),
            has_model ? std::optional(best.models[0]) : std::nullopt};
  }

 private:
  [[nodiscard]] std::string name() const {
    return settings_.table.empty() ? "iris" : std::filesystem::path(settings_.table).stem().string();
  }

  static bool is_usable(const Entrant& entrant) {
    return entrant.best().stop_reason != stop::kDiverged && !entrant.best().history.values.empty();
  }

  [[nodiscard]] std::vector<Model> prepare(const Recipe& recipe) const {
    std::vector<Model> models(splits_.size());
    std::ranges::transform(splits_, models.begin(),
                           [&](const Split& split) { return recipe.prepare(split.train); });
    return models;
  }

  static std::vector<Vector> starts_for(const Model& model, const JobSettings& settings) {
    std::vector<std::string> names(model.network.size());
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("w{}", i);
    return starts_of(settings, names, {},
                     [&](Random& random) { return random_parameters(model.network, random); });
  }

  std::vector<Fit> fit(const Recipe& recipe, const std::vector<Model>& models,
                       const std::vector<OptimizerSettings>& contenders, const JobSettings& starting) {
    std::vector<RunRequest> requests;
    for (std::size_t s = 0; s < splits_.size(); ++s) {
      RunRequest request = recipe.request(models[s], splits_[s].train);
      const std::vector<Vector> starts = starts_for(models[s], starting);
      for (const OptimizerSettings& contender : contenders) {
        request.settings = contender;
        request.settings.trace = contender.trace && s == 0;
        request_starts(request, starts, requests);
      }
    }
    std::vector<RunState> runs = session_.run(requests);
    std::vector<Fit> fits(contenders.size(), {models});
    auto run = std::make_move_iterator(runs.begin());
    for (std::size_t s = 0; s < splits_.size(); ++s) {
      for (std::size_t c = 0; c < contenders.size(); ++c, run += starting.starts) {
        fits[c].models[s].parameters =
            fits[c].entrants.emplace_back(Entrant{contenders[c], {run, run + starting.starts}}).best().point;
        fit_angle_ranges(fits[c].models[s], table_.features, splits_[s].train);
      }
    }
    // Scoring a large model takes as long as a step, and an interrupted job must end promptly.
    if (!session_.interrupted()) std::ranges::for_each(fits, [this](Fit& each) { score(each); });
    return fits;
  }

  // A model that diverged is scored too, while its numbers allow: that is what the run found.
  void score(Fit& fit) const {
    const auto is_finite = [](const Model& model) { return norm(model.parameters) < 1e150; };
    if (!std::ranges::all_of(fit.models, is_finite)) return;
    fit.train.add(fit.models[0], table_, splits_[0].train, scoring_);
    fit.test.add(fit.models[0], table_, splits_[0].test, scoring_);
    for (std::size_t s = 1; s < splits_.size(); ++s)
      fit.folds.add(fit.models[s], table_, splits_[s].test, scoring_);
  }

  [[nodiscard]] std::string scored_on() const {
    if (splits_.size() > 1) return fmt::format("in {}-fold cross-validation", splits_.size() - 1);
    return splits_[0].test.empty() ? "on its own training rows"
                                   : fmt::format("on {}", counted(splits_[0].test.size(), "held-out row"));
  }

  [[nodiscard]] std::string finding(const Fit& fit) const {
    const Entrant& entrant = fit.entrants[0];
    if (!is_usable(entrant) || fit.train.actual.empty()) return how_it_ended(entrant) + ".";
    const auto figure = [&](const Fit& of) {
      const double score = of.held_out().score(regression_);
      return regression_ ? fmt::format("R² = {:.3f}", score) : fmt::format("{:.1f}%", 100 * score);
    };
    const std::string beside =
        baseline_.train.actual.empty()
            ? ""
            : fmt::format(", beside {} for {} regression", figure(baseline_), baseline_.models[0].name);
    return fmt::format("The {} model scores {} {}{}.", fit.models[0].name, figure(fit), scored_on(), beside);
  }

  Entrant described(Fit& fit) const {
    Entrant entrant = fit.entrants[0];
    const Model& model = fit.models[0];
    const Network& network = model.network;
    describe(entrant, settings_, {}, network.circuit ? 1 : network.outputs);
    Json& result = entrant.result;
    result.update({{"model", model.name},
                   {"label", model.label},
                   {"rows", table_.rows()},
                   {"train_rows", splits_[0].train.size()},
                   {"test_rows", splits_[0].test.size()},
                   {"features", table_.features.size()},
                   {"columns", Json::array()}});
    std::size_t filled = 0;
    for (const Column& column : table_.features) {
      result["columns"].push_back(column.name);
      filled += column.missing();
    }
    result.update({{"left_out", Json::array()},
                   {"unlabelled_rows", table_.unlabelled_rows},
                   {"filled_cells", filled},
                   {"parameter_count", network.size()}});
    for (const auto& [column, reason] : table_.left_out)
      result["left_out"].push_back({{"column", column}, {"reason", reason}});
    if (network.circuit) result["qubits"] = network.circuit->qubits;
    if (!regression_) result["classes"] = model.classes;

    const std::string measure = regression_ ? "_r2" : "_accuracy";
    result["train" + measure] = fit.train.score(regression_);
    result["test" + measure] = fit.test.score(regression_);
    if (splits_.size() > 1) result["cv" + measure] = fit.folds.score(regression_);
    result["baseline" + measure] = baseline_.held_out().score(regression_);
    if (!regression_ && !fit.train.actual.empty())
      result["confusion"] = fit.held_out().confusion(model.classes.size());
    result["finding"] = finding(fit);
    return entrant;
  }

  [[nodiscard]] Json report(const Fit& fit, bool has_model) const {
    constexpr std::size_t kMostShownClasses = 60;
    constexpr std::size_t kMostShownRows = 600;
    const Model& model = fit.models[0];
    Json report = {{"title", fmt::format("Predicting {} in {}", model.label, name())},
                   {"value_name", "loss"},
                   {"classes", model.classes},
                   {"label", model.label},
                   {"scored_on", scored_on()}};
    if (model.network.circuit) report["circuit"] = circuit_panel(*model.network.circuit);
    if (!has_model || session_.interrupted()) return report;
    for (const Fit* each : {&fit, &baseline_}) {
      const Scores& scores = each->held_out();
      if (scores.actual.empty()) continue;
      Json panel = {{"name", each == &fit ? model.name + " model" : each->models[0].name + " regression"},
                    {"score", scores.score(regression_)},
                    {"train_score", each->train.score(regression_)}};
      if (!regression_ && model.classes.size() <= kMostShownClasses)
        panel["confusion"] = scores.confusion(model.classes.size());
      for (const std::size_t i : thinned(regression_ ? scores.actual.size() : 0, kMostShownRows))
        panel["fit"].push_back({scores.actual[i], scores.predicted[i]});
      report["scores"].push_back(std::move(panel));
    }
    report["decisions"] = decision_panel(model, table_, splits_[0]);
    return report;
  }

  const TrainingTable& table_;
  Session& session_;
  const JobSettings& settings_;
  bool regression_;
  std::vector<Split> splits_;
  Draw scoring_;
  Fit baseline_;
};

}  // namespace

Trained train_on(const TrainingTable& table, Session& session, bool with_baseline) {
  return Training(table, session).run(with_baseline);
}

Outcome train(Session& session) {
  const JobSettings& settings = session.settings();
  const ColumnChoices choices{settings.label, settings.drop,      settings.keep,
                              settings.text,  settings.case_rule, settings.regress};
  return train_on(choose_columns(open_table(settings), choices), session, true).outcome;
}

}  // namespace qnag
