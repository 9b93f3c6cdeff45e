#pragma once

#include <memory>

#include "qnag/base/team.h"
#include "qnag/circuit/observable.h"
#include "qnag/optimize/objective.h"
#include "qnag/simulate/hardware.h"

namespace qnag {

class BlockEvaluator;
class Estimator;
class Metric;
class Simulation;

/// A circuit and an observable, compiled once for all the runs that minimize it.
struct EnergyProblem {
  Circuit circuit;
  Observable observable;
  Hardware hardware;
  std::shared_ptr<const Simulation> simulation;

  /// Without `with_gradient`, memory for a gradient is judged only when one is asked for.
  EnergyProblem(Circuit from_circuit, Observable from_observable, Hardware on = {},
                bool with_gradient = true);

  [[nodiscard]] bool has_exact_value() const;
};

/// The observable's expectation as a function of the circuit's inputs. The problem must outlive it.
class Energy : public Objective {
 public:
  explicit Energy(const EnergyProblem& problem, Team& team = solo_team());
  ~Energy() override;

  double evaluate(std::span<const double> point, std::span<double> gradient) override;
  double sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) override;
  [[nodiscard]] std::uint64_t shots_taken(const Draw& draw, bool with_gradient) override;
  [[nodiscard]] bool has_exact_value() const override { return problem_.has_exact_value(); }
  [[nodiscard]] double sample_error() const override { return sample_error_; }
  Vector metric(std::span<const double> point) override;
  [[nodiscard]] double resolution() const override { return problem_.hardware.resolution(); }

  Estimator& estimator();

 private:
  const EnergyProblem& problem_;
  Team& team_;
  std::unique_ptr<BlockEvaluator> exact_;  // each is made when it is first needed
  std::unique_ptr<Estimator> estimator_;
  std::unique_ptr<Metric> metric_;
  double sample_error_ = NAN;
};

}  // namespace qnag
