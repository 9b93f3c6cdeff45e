#pragma once

// Fits a kind of model to each split of a table: chooses its penalty, runs the optimizers, and scores it.

#include <optional>
#include <vector>

#include "qnag/commands/recipe.h"
#include "qnag/learn/scores.h"
#include "qnag/runs/comparison.h"

namespace qnag {

/// One kind of model with one optimizer. The first split's model is the one that is kept; the others are
/// folds.
struct Fit {
  std::vector<Model> models;
  std::vector<Candidate> candidates;
  Tuning tuning;  ///< the kept model's
  std::vector<Trial> trials;
  bool warms_up = false;
  Scores train;
  Scores test;
  Scores folds;
  Vector fold_scores;

  explicit Fit(const Examples& examples) : train(examples), test(examples), folds(examples) {}

  /// The scores that the finding quotes: those of the folds, or else of the held-out rows, or else of the
  /// training rows.
  [[nodiscard]] const Scores& headline() const {
    return folds.empty() ? (test.empty() ? train : test) : folds;
  }

  /// Whether the kept model's run began and did not diverge.
  [[nodiscard]] bool is_usable() const;
};

/// A recipe's models for each split, scaled but not yet trained.
struct Prepared {
  const Recipe& recipe;
  std::vector<RowList> rows;
  std::vector<Model> models;
};

/// Where runs begin.
struct Starting {
  RunOptions options;              ///< for its seed, starts and init
  const Model* earlier = nullptr;  ///< the model that `init` names, if it names one

  [[nodiscard]] std::vector<Vector> points(const Model& model, double width) const;
};

class Fitter {
 public:
  /// `earlier` is the model that training starts from, if there is one.
  Fitter(const Examples& examples, const TrainRequest& request, const Model* earlier, Session& session);

  [[nodiscard]] const std::vector<Split>& splits() const { return splits_; }

  /// Makes scores be estimated from shots, which a circuit with no exact value needs.
  void score_with_shots(std::uint64_t shots) { scoring_shots_ = shots; }

  [[nodiscard]] Prepared prepare(const Recipe& recipe) const;

  /// One fit for each optimizer. They share one choice of penalty.
  std::vector<Fit> fit(Prepared prepared, const std::vector<OptimizerSettings>& optimizers,
                       const Starting& starting, bool is_baseline);

  /// The baseline that always predicts the training rows' commonest class or mean. It has scores, and no
  /// models.
  [[nodiscard]] Fit constant() const;

 private:
  std::vector<std::vector<Trial>> search(const Prepared& prepared, const RunOptions& options,
                                         std::int64_t steps);
  void score(Fit& fit,
             const std::function<Vector(std::size_t split, const RowList& rows)>& predict_rows) const;

  const Examples& examples_;
  const ModelOptions& asked_;  // for its penalty and start width
  Session& session_;
  std::vector<Split> splits_;
  std::uint64_t scoring_shots_ = 0;
};

}  // namespace qnag
