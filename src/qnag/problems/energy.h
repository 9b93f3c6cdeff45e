#pragma once

#include <memory>
#include <optional>

#include "qnag/base/team.h"
#include "qnag/circuit/observable.h"
#include "qnag/optimize/objective.h"
#include "qnag/simulate/options.h"

namespace qnag {

class BlockEvaluator;
class Estimator;
class Metric;
class Simulation;

/// A circuit and an observable, compiled once for all the runs that minimize it.
struct EnergyProblem {
  Circuit circuit;
  Observable observable;
  SimulatorOptions simulator;
  std::shared_ptr<const Simulation> simulation;

  /// Without `with_gradient`, memory for a gradient is judged only when one is asked for.
  EnergyProblem(Circuit from_circuit, Observable from_observable, SimulatorOptions on = {},
                bool with_gradient = true);

  [[nodiscard]] bool has_exact_value() const;

  /// If it is not empty, the circuit means to start at zeros (`circuit_hints.h`). It is found when first
  /// asked for.
  [[nodiscard]] const Vector& curvature_at_zeros() const;

 private:
  struct Hint;
  std::shared_ptr<Hint> hint_;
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
  [[nodiscard]] std::vector<Variation> variations() const override;
  double sample_rises(std::span<const double> point, const Brackets& brackets, std::span<double> rises,
                      const Draw& draw) override;
  [[nodiscard]] Vector known_curvature(std::span<const double> point) const override;
  [[nodiscard]] double cycles() const override;
  Vector metric(std::span<const double> point) override;
  [[nodiscard]] double resolution() const override { return problem_.simulator.resolution(); }

  Estimator& estimator();

 private:
  const EnergyProblem& problem_;
  Team& team_;
  std::unique_ptr<BlockEvaluator> exact_;  // each is made when it is first needed
  std::unique_ptr<Estimator> estimator_;
  std::unique_ptr<Metric> metric_;
  mutable std::optional<std::vector<Variation>> variations_;
  double sample_error_ = NAN;
};

/// Makes objectives that take several points as one batch. It is empty unless that is quicker.
std::function<std::unique_ptr<BatchObjective>()> energy_batches(const EnergyProblem& problem);

}  // namespace qnag
