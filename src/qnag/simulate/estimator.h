#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "qnag/expr/tape.h"
#include "qnag/methods/method.h"
#include "qnag/simulate/shift_rules.h"
#include "qnag/simulate/shot_sharing.h"

namespace qnag {

/// What all of a circuit's estimators share.
struct ShotPlan {
  ShotSharing sharing;
  ExprFunction angles;  ///< of the separate rotations, from the circuit's inputs
  std::vector<ShiftRule> rules;
  Program program;
  Maker<TermSampler> sampler;
};

/// Readouts and gradients as a device gives them, from shots.
class Estimator {
 public:
  explicit Estimator(std::shared_ptr<const ShotPlan> plan);

  Estimate readouts(std::span<const double> inputs, std::uint64_t shots, Random& random);

  /// The values when each group gets all these shots, as PennyLane counts them.
  Vector readouts_by_group(std::span<const double> inputs, std::uint64_t shots, Random& random);

  /// The gradient of the sum of cotangent * readout, by shift rules that are exact for shared parameters,
  /// controlled gates and nonlinear angles.
  Estimate gradient(std::span<const double> inputs, std::span<const double> cotangents, std::uint64_t shots,
                    Random& random, bool with_errors = false);

  /// For a task of one readout: its value at `high` less that at `low`, moving one input at a time.
  Vector rises(std::span<const double> inputs, std::span<const double> low, std::span<const double> high,
               std::uint64_t shots, Random& random);

  [[nodiscard]] std::uint64_t circuits_for_gradient() const;
  [[nodiscard]] std::size_t groups() const { return plan_->sharing.groups(); }

 private:
  struct Worker {
    std::unique_ptr<TermSampler> sampler;
    ExprFunction angles;
  };

  /// Calls `work` for each number below `count`, on any thread, with a stream that depends on the number
  /// alone.
  void share_out(std::size_t count, Random& random,
                 const std::function<void(std::size_t, Worker&, Random&)>& work);

  /// The first's estimate less the second's, and its variance.
  std::pair<double, double> difference(TermSampler& sampler, const Vector& ahead, const Vector& behind,
                                       std::span<const double> cotangents, std::uint64_t shots,
                                       Random& random) const;

  std::shared_ptr<const ShotPlan> plan_;
  std::vector<Worker> workers_;  // one for each thread
};

}  // namespace qnag
