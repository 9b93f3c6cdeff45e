#include "qnag/learn/penalty_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"
#include "qnag/learn/model_loss.h"
#include "qnag/optimize/run.h"

namespace qnag {
namespace {

constexpr std::array<double, 6> kStrengths = {kLightestPenalty, 1, 3, 9, 27, 81};
constexpr std::int64_t kLaterSteps = 50;  // each from where the last strength ended

// A wide start finds a target that varies quickly, but not among many features.
Vector start_widths(const Network& network) {
  if (!network.has_encoder || network.features > 32) return {1};
  return network.features > 3 ? Vector{1, 3} : Vector{1, 3, 9};
}

// Three folds, or for a large or costly table one split of a sample. The penalty is divided by the number of
// rows, so it matters ever less as they outgrow the sample.
std::vector<Split> validation_splits(const Splitter& splitter, const Network& network, const RowList& rows,
                                     double row_cycles) {
  constexpr double kCyclesOfAStep = 3e7;
  constexpr double kMinSample = 60;
  const double most_rows =
      std::clamp(kCyclesOfAStep / row_cycles, network.has_encoder ? 2000.0 : 0.0, 20'000.0);
  const auto count = static_cast<double>(rows.size());
  const std::size_t groups = splitter.count_groups(rows);
  if (groups < 2 || most_rows < kMinSample) return {};
  const bool is_small =
      count <= std::min(most_rows, 4000.0) && count * static_cast<double>(network.features) <= 4e6;
  if (is_small) return splitter.folds(rows, std::min<std::size_t>(3, groups));
  Split split = splitter.hold_out(rows, 0.3);
  if (split.test.empty()) split = splitter.folds(rows, 2).front();
  // Each side is sampled by rows, as its groups may be large.
  const Groups alone = all_rows(splitter.groups.size());
  for (RowList* side : {&split.train, &split.test}) {
    if (count > most_rows)
      *side = Splitter{splitter.label, alone, splitter.seed}.hold_out(*side, 1 - most_rows / count).train;
  }
  return {split};
}

// No penalty helps with a class that the fold never trains on, and its loss would drown the others'.
void drop_unseen_classes(const Column& label, Split& split) {
  if (!label.is_text) return;
  std::vector<bool> is_seen(label.categories.size());
  for (const std::size_t row : split.train) is_seen[static_cast<std::size_t>(label.values[row])] = true;
  std::erase_if(split.test,
                [&](std::size_t row) { return !is_seen[static_cast<std::size_t>(label.values[row])]; });
}

// A wide start is the less steady, so it must be a tenth better.
std::size_t best_trial(const std::vector<Trial>& trials) {
  const auto standing = [](const Trial& trial) {
    return trial.tuning.start_width > 1 ? trial.loss / 0.9 : trial.loss;
  };
  return std::ranges::min_element(trials, {}, standing) - trials.begin();
}

class Search {
 public:
  Search(const Examples& examples, const Model& model, const RowList& rows, const SearchLimits& limits)
      : network_(model.network), limits_(limits) {
    const double row_cycles = NetworkRunner(network_, model.simulator, kBlockRows).row_cycles();
    const Vector& weights = examples.merged_weights();
    for (Split& split : validation_splits(examples.splitter(limits.seed), network_, rows, row_cycles)) {
      drop_unseen_classes(examples.table().label, split);
      if (split.test.empty()) continue;
      for (const std::size_t row : split.test) shares_.push_back(weights.empty() ? 1 : weights[row]);
      folds_.push_back({loss_on_rows(model, examples.table(), split.train, weights),
                        loss_on_rows(model, examples.table(), split.test, {})});
    }
    shares_ = scaled(shares_, 1 / std::accumulate(shares_.begin(), shares_.end(), 0.0));
    // Three folds on two threads leave one idle, so a step that is long enough shares its rows instead.
    side_by_side_ = thread_count() > 2 || row_cycles * static_cast<double>(rows.size()) < 1e6;
  }

  std::vector<Trial> run() {
    if (folds_.empty()) return {};
    std::vector<Path> paths;
    const Vector widths = limits_.start_width ? Vector{*limits_.start_width} : start_widths(network_);
    const std::size_t later_fits = std::min<std::size_t>(widths.size(), 2) * (kStrengths.size() - 1);
    most_steps_ =
        static_cast<double>(folds_.size() * (widths.size() * kWarmUpSteps + later_fits * kLaterSteps));
    for (const double width : widths) paths.push_back(begin(width));
    // The usual width goes on, and beside it the one that began best.
    Path& best = *std::ranges::min_element(paths, {}, &Path::validation_loss);
    if (&best != &paths.front()) follow(best);
    follow(paths.front());
    if (!trials_.empty()) measure_errors();
    return std::move(trials_);
  }

 private:
  struct Fold {
    std::unique_ptr<TrainingLoss> training;
    std::unique_ptr<TrainingLoss> validation;
  };

  struct Path {
    double width = 1;
    std::vector<Vector> points;  // one for each fold
    double training_loss = 0;    // without the penalty
    double validation_loss = 0;
  };

  Path begin(double width) {
    Random random(limits_.seed, Purpose::start);
    Path path{width, std::vector(folds_.size(), random_parameters(network_, random, width))};
    fit(path, kStrengths.front(), kWarmUpSteps);
    return path;
  }

  // To ever stronger penalties, until the training rows are fitted no better than the validation rows have
  // been: no stronger one can then win. A rise of the validation loss alone is no sign, since a model that
  // overfits does so more with every step.
  void follow(Path& path) {
    for (std::size_t i = 1; i < kStrengths.size() && path.training_loss < lowest_loss_; ++i)
      fit(path, kStrengths[i], kLaterSteps);
  }

  void fit(Path& path, double strength, std::int64_t steps) {
    Vector training_losses(folds_.size());
    std::vector<Vector> validation_losses(folds_.size());
    parallel_for_if(side_by_side_, folds_.size(), [&](std::size_t k, int) {
      const Fold& fold = folds_[k];
      fold.training->set_penalty(penalty_of(network_, strength));
      RunState run = minimize(*fold.training, std::move(path.points[k]),
                              {.steps = std::min(steps, limits_.steps),
                               .tolerance = 1e-5,
                               .seed = limits_.seed,
                               .checks_minimum = false},
                              [&](const RunState&) {
                                limits_.after_step(1 / most_steps_);
                                return !stop_requested();
                              });
      if (run.stop_reason == stop::kInterrupted) throw Interrupted();
      path.points[k] = std::move(run.point);
      fold.training->set_penalty({});
      training_losses[k] = fold.training->evaluate(path.points[k], {});
      validation_losses[k] = fold.validation->row_losses(path.points[k]);
    });
    Vector losses;
    for (const Vector& part : validation_losses) losses.insert(losses.end(), part.begin(), part.end());
    path.training_loss = std::accumulate(training_losses.begin(), training_losses.end(), 0.0) /
                         static_cast<double>(folds_.size());
    path.validation_loss = dot(shares_, losses);
    if (!std::isfinite(path.validation_loss)) return;
    trials_.push_back({{strength, path.width}, path.validation_loss});
    row_losses_.push_back(std::move(losses));
    lowest_loss_ = std::min(lowest_loss_, path.validation_loss);
  }

  void measure_errors() {
    const std::size_t best = best_trial(trials_);
    for (std::size_t t = 0; t < trials_.size(); ++t) {
      Vector parts = plus_scaled(row_losses_[t], -1, row_losses_[best]);
      for (std::size_t i = 0; i < parts.size(); ++i)
        parts[i] = shares_[i] * (parts[i] - (trials_[t].loss - trials_[best].loss));
      trials_[t].error = norm(parts);
    }
  }

  const Network& network_;
  SearchLimits limits_;
  std::vector<Fold> folds_;
  Vector shares_;  // of each validation row, fold after fold
  double lowest_loss_ = HUGE_VAL;
  double most_steps_ = 1;
  bool side_by_side_ = false;
  std::vector<Trial> trials_;
  std::vector<Vector> row_losses_;  // for each trial
};

}  // namespace

std::vector<Trial> search_penalties(const Examples& examples, const Model& model, const RowList& rows,
                                    const SearchLimits& limits) {
  return Search(examples, model, rows, limits).run();
}

Tuning best_tuning(const std::vector<Trial>& trials) {
  const Trial& best = trials[best_trial(trials)];
  Tuning chosen = best.tuning;
  for (const auto& [tuning, loss, error] : trials) {
    if (tuning.start_width == chosen.start_width && loss <= best.loss + error)
      chosen.penalty = std::max(chosen.penalty, tuning.penalty);
  }
  return chosen;
}

}  // namespace qnag
