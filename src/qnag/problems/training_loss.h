#pragma once

#include "qnag/base/team.h"
#include "qnag/problems/network_runner.h"

namespace qnag {

/// A network's loss on some rows, penalties included, as a function of its parameters.
class TrainingLoss : public Objective {
 public:
  /// The team's members share out the rows of each evaluation.
  TrainingLoss(Network network, const Hardware& hardware, FeatureMatrix features, Vector targets,
               Team& team = solo_team());

  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    return sample(point, gradient, {});
  }
  double sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) override;
  [[nodiscard]] std::uint64_t shots_taken(const Draw& draw, bool with_gradient) override;
  [[nodiscard]] bool has_exact_value() const override { return runner_.has_exact_value(); }
  [[nodiscard]] double resolution() const override { return runner_.hardware().resolution(); }

 private:
  double add_penalties(std::span<const double> point, std::span<double> gradient) const;

  NetworkRunner runner_;
  FeatureMatrix features_;
  Vector targets_;
  RowList all_rows_;
  Team& team_;
  Vector part_sums_;
};

}  // namespace qnag
