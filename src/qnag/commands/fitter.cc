#include "qnag/commands/fitter.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/learn/copies.h"
#include "qnag/learn/transfer.h"
#include "qnag/optimize/rule.h"
#include "qnag/runs/points.h"

namespace qnag {
namespace {

// The first split is that of the saved model. Any others are the folds of its training rows.
std::vector<Split> splits_of(const Examples& examples, const TrainRequest& request, double share) {
  const Splitter splitter = examples.splitter(request.run.seed);
  std::vector<Split> splits = {splitter.hold_out(all_rows(examples.table().rows()), share)};
  if (!examples.table().groups.empty() && share > 0 && splits[0].test.empty()) {
    reject("{} {} leaves no group to hold out, as each class needs one to train on; use --holdout 0, or {}",
           request.group.empty() ? "keeping rows together by the id" : "--group",
           quote(examples.table().group_column),
           request.group.empty() ? "--drop that column" : "another column");
  }
  if (!request.cv) return splits;
  const std::size_t groups = splitter.count_groups(splits[0].train);
  const std::size_t most = std::min<std::size_t>(1000, groups);
  if (*request.cv < 2 || std::cmp_greater(*request.cv, most)) {
    reject("--cv is {}, but must be from 2 to {} here{}", *request.cv, most,
           groups < splits[0].train.size()
               ? ", as each group, and each row with its copies, stays in one fold"
               : "");
  }
  std::ranges::move(splitter.folds(splits[0].train, *request.cv), std::back_inserter(splits));
  return splits;
}

// A model that training starts from must not have seen the rows that score it.
std::vector<Split> unseen_splits(const Examples& examples, const TrainRequest& request, const Model* earlier,
                                 const JobContext& context) {
  const double share = request.holdout.value_or(request.cv ? 0 : 0.2);
  if (!(share >= 0 && share < 1)) reject("--holdout is {}, but must be at least 0 and below 1", share);
  std::vector<Split> splits = splits_of(examples, request, share);
  if (earlier == nullptr || (splits.size() == 1 && splits[0].test.empty())) return splits;
  const SeenRows here = seen_rows(examples.table(), splits[0].train);
  if (!request.cv && earlier->seen == here) return splits;
  if (!request.holdout && !request.cv) {
    context.note(
        NoteKind::remark,
        "No rows are held out, since the model in --init may have been trained on them. If it has seen "
        "none of this table, give --holdout 0.2.");
    return splits_of(examples, request, 0);
  }
  if (earlier->seen && earlier->seen->table == here.table) {
    reject(
        "the model in --init was trained on rows of this table that would now score it; give the --seed and "
        "--holdout of its own run and no --cv, or --holdout 0");
  }
  context.warn("if the model in --init was trained on rows that are held out here, the score is too high");
  return splits;
}

Tuning choose(const std::vector<Trial>& trials, const ModelOptions& asked) {
  if (!trials.empty()) return best_tuning(trials);
  return {asked.penalty.value_or(Tuning().penalty), asked.start_width.value_or(Tuning().start_width)};
}

}  // namespace

bool Fit::is_usable() const {
  const RunState& run = candidates[0].best();
  return run.stop_reason != stop::kDiverged && !run.history.values.empty();
}

std::vector<Vector> Starting::points(const Model& model, double width) const {
  std::vector<std::string> names(model.network.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("w{}", i);
  RunOptions own = options;
  if (earlier != nullptr) own.init.clear();
  return starts_of(own, names,
                   earlier != nullptr ? transfer_parameters(*earlier, options.init, model) : Vector(),
                   [&](Random& random) { return random_parameters(model.network, random, width); });
}

Fitter::Fitter(const Examples& examples, const TrainRequest& request, const Model* earlier, Session& session)
    : examples_(examples),
      asked_(request.model),
      session_(session),
      splits_(unseen_splits(examples, request, earlier, session.context())) {}

Prepared Fitter::prepare(const Recipe& recipe) const {
  Prepared prepared{recipe};
  for (const Split& split : splits_)
    prepared.models.push_back(recipe.prepare(prepared.rows.emplace_back(recipe.fitted_rows(split.train))));
  return prepared;
}

// Each split has its own search, so a fold's test rows never steer the model that they score.
std::vector<std::vector<Trial>> Fitter::search(const Prepared& prepared, const RunOptions& options,
                                               std::int64_t steps) {
  std::vector<std::vector<Trial>> trials(splits_.size());
  if (!prepared.recipe.is_tunable() || asked_.penalty || steps == 0) return trials;
  const bool starts_at_random = options.init.empty() || options.init == "random";
  Progress& progress = *session_.context().progress;
  const auto searches = static_cast<double>(splits_.size());
  progress.begin({"tuning", searches * kWarmUpSteps});
  const SearchLimits limits{options.seed, steps,
                            starts_at_random ? asked_.start_width : asked_.start_width.value_or(1),
                            [&](double share) { progress.add_step(share / searches); }};
  const std::vector<Json> found =
      session_.work_out(prepared.recipe.name(), splits_.size(), [&](std::size_t s) {
        Json list = Json::array();
        for (const auto& [tuning, loss, error] : search_penalties(
                 examples_, prepared.recipe.stand_in(prepared.models[s]), prepared.rows[s], limits))
          list.push_back({tuning.penalty, tuning.start_width, loss, error});
        return list;
      });
  for (std::size_t s = 0; s < splits_.size(); ++s) {
    for (const Json& trial : found[s])
      trials[s].push_back({{trial.at(0), trial.at(1)}, trial.at(2), trial.at(3)});
  }
  return trials;
}

std::vector<Fit> Fitter::fit(Prepared prepared, const std::vector<OptimizerSettings>& optimizers,
                             const Starting& starting, bool is_baseline) {
  const Recipe& recipe = prepared.recipe;
  const RunOptions& options = starting.options;
  const std::vector<std::vector<Trial>> trials = search(prepared, options, optimizers[0].steps);
  // Compared optimizers must minimize one and the same loss, and a given start needs no warming up.
  const bool may_warm_up = recipe.is_tunable() && optimizers.size() == 1 &&
                           find_rule(optimizers[0].optimizer).searches && !optimizers[0].is_sampled() &&
                           (options.init.empty() || options.init == "random");
  std::vector<RunRequest> requests;
  for (std::size_t s = 0; s < splits_.size(); ++s) {
    Network& network = prepared.models[s].network;
    const Tuning tuning = choose(trials[s], asked_);
    if (recipe.is_tunable()) {
      network.penalty = penalty_of(network, tuning.penalty);
      network.warm_up_penalty = penalty_of(network, kLightestPenalty);
    }
    const bool warms_up = may_warm_up && network.has_encoder && tuning.penalty > kLightestPenalty;
    const std::vector<Vector> starts = starting.points(prepared.models[s], tuning.start_width);
    RunRequest request = recipe.request(prepared.models[s], prepared.rows[s]);
    request.is_observed = !is_baseline;
    for (const OptimizerSettings& optimizer : optimizers) {
      request.settings = optimizer;
      request.settings.trace = optimizer.trace && s == 0;
      request.settings.warm_up_steps = warms_up ? std::min(kWarmUpSteps, optimizer.steps / 2) : 0;
      request_starts(request, starts, requests);
    }
  }
  std::vector<RunState> runs = session_.run(requests);

  Fit blank(examples_);
  blank.trials = trials[0];
  blank.warms_up = requests[0].settings.warm_up_steps > 0;
  blank.tuning =
      recipe.is_tunable() ? choose(trials[0], asked_) : Tuning{recipe.fixed_penalty(prepared.models[0])};
  blank.models = std::move(prepared.models);
  std::vector<Fit> fits(optimizers.size(), blank);
  auto run = std::make_move_iterator(runs.begin());
  for (std::size_t s = 0; s < splits_.size(); ++s) {
    for (std::size_t c = 0; c < optimizers.size(); ++c, run += options.starts) {
      Model& model = fits[c].models[s];
      model.parameters =
          fits[c].candidates.emplace_back(Candidate{optimizers[c], {run, run + options.starts}}).best().point;
      if (model.network.circuit) fit_angle_ranges(model, examples_.table().features, prepared.rows[s]);
    }
  }
  // Scoring a large model takes as long as a step, and an interrupted job must end promptly.
  if (session_.interrupted()) return fits;
  const Draw draw{.seed = options.seed, .shots = scoring_shots_};
  for (Fit& each : fits) {
    // A model that diverged is scored too, while its numbers allow: the scores show what went wrong.
    if (!std::ranges::all_of(each.models, [](const Model& model) { return norm(model.parameters) < 1e150; }))
      continue;
    score(each, [&](std::size_t s, const RowList& rows) {
      return predict(each.models[s], examples_.table().features, rows, {.draw = draw}).values;
    });
  }
  return fits;
}

Fit Fitter::constant() const {
  Fit fit(examples_);
  score(fit, [&](std::size_t s, const RowList& rows) {
    return Vector(rows.size(), constant_answer(examples_, splits_[s].train));
  });
  return fit;
}

void Fitter::score(Fit& fit, const std::function<Vector(std::size_t, const RowList&)>& predict_rows) const {
  fit.train.add(splits_[0].train, predict_rows(0, splits_[0].train));
  fit.test.add(splits_[0].test, predict_rows(0, splits_[0].test));
  for (std::size_t s = 1; s < splits_.size(); ++s) {
    const Vector predictions = predict_rows(s, splits_[s].test);
    Scores fold(examples_);
    fold.add(splits_[s].test, predictions);
    fit.fold_scores.push_back(fold.score());
    fit.folds.add(splits_[s].test, predictions);
  }
}

}  // namespace qnag
