#pragma once

#include "qnag/base/team.h"
#include "qnag/learn/network_runner.h"

namespace qnag {

/// A network's loss on some rows, penalties included, as a function of its parameters.
class TrainingLoss : public Objective {
 public:
  /// The team's members share out the rows of each evaluation. Only the ratios of `weights` matter, and with
  /// none all rows count alike.
  TrainingLoss(Network network, const SimulatorOptions& simulator, FeatureMatrix features, Vector targets,
               Vector weights = {}, Team& team = solo_team());

  void set_penalty(const Penalty& penalty) { penalty_ = penalty; }
  void set_warm_up(bool on) override { is_warming_up_ = on; }

  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    return sample(point, gradient, {});
  }
  double sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) override;

  /// Each row's own, with no weight or penalty.
  Vector row_losses(std::span<const double> point);

  [[nodiscard]] std::uint64_t shots_taken(const Draw& draw, bool with_gradient) override;
  [[nodiscard]] bool has_exact_value() const override { return runner_.has_exact_value(); }
  [[nodiscard]] double resolution() const override { return runner_.simulator().resolution(); }

 private:
  [[nodiscard]] RowList minibatch(const Draw& draw) const;
  double add_penalties(std::span<const double> point, std::span<double> gradient) const;

  NetworkRunner runner_;
  FeatureMatrix features_;
  Vector targets_;
  Vector weights_;
  Vector running_weights_;  // the sum up to and including each row
  Penalty penalty_;
  bool is_warming_up_ = false;
  RowList all_rows_;
  Team& team_;
  Vector part_sums_;
};

}  // namespace qnag
