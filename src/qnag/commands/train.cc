#include <algorithm>
#include <filesystem>

#include "qnag/base/text.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/commands/commands.h"
#include "qnag/commands/inputs.h"
#include "qnag/commands/train_findings.h"
#include "qnag/learn/copies.h"
#include "qnag/learn/network_runner.h"
#include "qnag/learn/transfer.h"
#include "qnag/optimize/rule.h"
#include "qnag/qasm/qasm.h"
#include "qnag/stored/circuit_file.h"
#include "qnag/stored/model_file.h"

namespace qnag {
namespace {

constexpr std::size_t kMaxFullBatchRows = 20'000;
constexpr std::int64_t kMinibatchRows = 32;

OptimizerSettings defaults_for(const NetworkRunner& runner, std::size_t rows, const TrainRequest& request) {
  const bool quantum = runner.network().circuit.has_value();
  OptimizerSettings defaults{.steps = quantum ? 200 : 1000, .may_be_dense = false};
  defaults.shots = quantum ? request.run.simulator.shots.for_value(runner.has_exact_value()) : 0;
  const bool can_sample = std::ranges::all_of(
      request.run.optimizer, [](const std::string& name) { return find_rule(name).make_sampled != nullptr; });
  const std::int64_t batch = request.batch.value_or(
      quantum && can_sample && (rows > kMaxFullBatchRows || defaults.shots > 0) ? kMinibatchRows : 0);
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
  for (const Vector* values : {&table.groups, &table.weights}) {
    if (!values->empty()) fingerprint.add(*values);
  }
  return fingerprint.add(model.network.circuit ? fingerprinted_text(*model.network.circuit) : "").add(start);
}

class Training {
 public:
  Training(const TrainingTable& table, const TrainRequest& request, Session& session, const Model* earlier)
      : session_(session),
        request_(request),
        examples_(table, {.balance = request.balance, .joins_copies = !request.is_literal}),
        recipe_(examples_, request, session.context()),
        fitter_(examples_, request, earlier, session),
        starting_{request.run, earlier},
        findings_{examples_, fitter_.splits()} {}

  Trained run(bool with_baselines) {
    std::vector<Fit> fits = fit_model();
    std::vector<Candidate> candidates;
    for (const Fit& each : fits) candidates.push_back(each.candidates[0]);
    const Fit& best = fits[&winner_of(candidates) - candidates.data()];
    if (with_baselines && !session_.interrupted()) fit_baselines(best);

    Model model = best.models[0];
    model.seen = rows_seen();
    for (std::size_t i = 0; i < fits.size(); ++i) {
      describe(candidates[i], request_.run, {}, model.network.circuit ? 1 : model.network.outputs);
      findings_.add_to(candidates[i].result, fits[i]);
    }
    const bool has_model = best.is_usable();
    if (has_model && session_.saves()) session_.save(run_file::kModel, to_text(model_to_json(model), true));
    if (model.network.circuit && session_.saves() && can_be_gates(*model.network.circuit))
      session_.save(run_file::kCircuit, write_qasm(*model.network.circuit));
    const Json report =
        session_.reports() ? findings_.report(best, name(), has_model && !session_.interrupted()) : Json();
    return {conclude(session_, candidates, report), has_model ? std::optional(model) : std::nullopt};
  }

 private:
  [[nodiscard]] std::string name() const { return request_.table.empty() ? "iris" : stem_of(request_.table); }

  [[nodiscard]] SeenRows rows_seen() const {
    SeenRows own = seen_rows(examples_.table(), fitter_.splits()[0].train);
    if (starting_.earlier != nullptr && starting_.earlier->seen != own) own.training.clear();
    return own;
  }

  std::vector<Fit> fit_model() {
    Prepared prepared = fitter_.prepare(recipe_);
    const Model& model = prepared.models[0];
    const NetworkRunner runner(model.network, model.simulator, kBlockRows);
    if (model.network.circuit) check_noise(*model.network.circuit, model.simulator, session_.context());
    if (request_.run.explain && runner.simulation())
      session_.context().note(NoteKind::plan, runner.simulation()->explain());
    const auto optimizers =
        optimizers_of(request_.run, defaults_for(runner, prepared.rows[0].size(), request_));
    if (!runner.has_exact_value()) fitter_.score_with_shots(std::max(optimizers[0].shots, kDefaultShots));
    session_.open(name(), fingerprint_of(examples_.table(), model, starting_.points(model, 1)[0]));
    return fitter_.fit(std::move(prepared), optimizers, starting_, false);
  }

  void fit_baselines(const Fit& best) {
    const auto add = [&](Baseline baseline) {
      if (!baseline.fit.train.empty()) findings_.baselines.push_back(std::move(baseline));
    };
    add({"constant", &ModelScores::constant,
         examples_.is_regression() ? "the training mean" : "the commonest class", "constant answer",
         fitter_.constant()});

    const Recipe linear = Recipe::linear(examples_);
    const std::string linear_name = linear.name() + " regression";
    add({"baseline", &ModelScores::baseline, linear_name, linear_name,
         fitter_
             .fit(fitter_.prepare(linear), {{.tolerance = 1e-6, .checks_minimum = false}},
                  {{.init = "zeros"}}, true)
             .front()});

    // A model that began from an earlier one has had training that the classical network could not match.
    if (!recipe_.is_tunable() || starting_.earlier != nullptr || !best.is_usable() || session_.interrupted())
      return;
    // The classical network gets the best run's optimizer, but no shots, and no --init, which has another
    // shape.
    OptimizerSettings optimizer = best.candidates[0].settings;
    optimizer.shots = optimizer.shot_budget = 0;
    optimizer.growing_shots = optimizer.trace = false;
    Starting at_random{request_.run};
    at_random.options.init.clear();
    const Recipe classical = recipe_.classical();
    Fit fit = fitter_.fit(fitter_.prepare(classical), {optimizer}, at_random, true).front();
    if (fit.is_usable())
      add({"classical", &ModelScores::classical, "a classical network of the same size", "classical network",
           std::move(fit)});
  }

  Session& session_;
  const TrainRequest& request_;
  Examples examples_;
  Recipe recipe_;
  Fitter fitter_;
  Starting starting_;
  Findings findings_;
};

// The model that --init names, if it names one.
std::optional<Model> earlier_model(const std::string& init) {
  std::error_code ignored;
  if (init == "zeros" || init == "random") return std::nullopt;
  if (std::filesystem::is_directory(init, ignored)) return load_model(init);
  if (!std::filesystem::is_regular_file(init, ignored)) return std::nullopt;
  const Json stored = read_json(init);
  if (!stored.is_object() || !stored.contains("kind") || stored["kind"] != "qnag model") return std::nullopt;
  return model_from_json(stored, init);
}

}  // namespace

Trained train_on(const TrainingTable& table, const TrainRequest& request, Session& session,
                 bool with_baselines, const Model* earlier) {
  if (request.balance && !table.label.is_text)
    reject("--balance gives classes equal weight, so it does not apply with --regress; --weight does");
  return Training(table, request, session, earlier).run(with_baselines);
}

Outcome run_command(const TrainRequest& request, Session& session) {
  const ColumnChoices choices{
      request.label,   request.drop,  request.keep,   request.text,       request.reading.case_rule,
      request.regress, request.group, request.weight, request.is_literal, !request.groups_only_as_asked};
  TrainingTable table = choose_columns(open_table(request.table, request.reading), choices);
  const std::optional<Model> earlier =
      request.model.has_fixed_ridge ? std::nullopt : earlier_model(request.run.init);
  if (earlier) order_columns_like(*earlier, request.run.init, table);
  return train_on(table, request, session, true, earlier ? &*earlier : nullptr).outcome;
}

}  // namespace qnag
