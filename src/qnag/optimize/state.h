#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/vectors.h"

namespace qnag {

/// Sees each field of a run's state by name, to store it or to restore it.
class FieldVisitor {
 public:
  virtual ~FieldVisitor() = default;

  /// False for a field that an earlier format did not store.
  [[nodiscard]] virtual bool has(const char* /*name*/) const { return true; }

  virtual void operator()(const char* name, double& field) = 0;
  virtual void operator()(const char* name, std::int64_t& field) = 0;
  virtual void operator()(const char* name, std::string& field) = 0;
  virtual void operator()(const char* name, Vector& field) = 0;
  virtual void operator()(const char* name, std::vector<Vector>& field) = 0;
};

namespace stop {
constexpr std::string_view kConverged = "converged";
constexpr std::string_view kStepLimit = "step_limit";
constexpr std::string_view kShotLimit = "shot_limit";
constexpr std::string_view kStalled = "stalled";
constexpr std::string_view kDiverged = "diverged";
constexpr std::string_view kInterrupted = "interrupted";
}  // namespace stop

/// One entry for the start and one for each step. With minibatches or shots, `values` are the estimates made
/// at the look-ahead points.
struct History {
  Vector values;
  Vector gradient_norms;
  Vector evaluations;
  Vector shots;
  Vector restarts;             ///< the steps at which the momentum was dropped
  std::vector<Vector> points;  ///< these two only with `trace`
  std::vector<Vector> lookaheads;
};

/// Where a run stands: its result, once `stop_reason` is set.
struct RunState {
  Vector point;
  double value = 0;  ///< at `point`
  Vector lookahead;  ///< where the last step took its gradient
  Vector gradient;
  std::int64_t steps = 0;
  std::int64_t evaluations = 0;
  std::int64_t shots = 0;
  std::string stop_reason;
  std::string diagnosis;     ///< a sentence, where the stop reason needs one
  double exact_value = NAN;  ///< at `point`, where `value` is an estimate from shots
  double std_error = NAN;    ///< of that estimate, where the objective knows it
  double lr = NAN;
  double stable_lr = NAN;
  Vector start;
  double start_value = 0;
  double start_slope = 0;  ///< the gradient's norm, which relative tests go by
  Vector best_point;
  double best_value = 0;
  History history;

  [[nodiscard]] double best_known_value() const { return std::isnan(exact_value) ? value : exact_value; }

  void visit(FieldVisitor& field) {
    field("point", point);
    field("value", value);
    field("lookahead", lookahead);
    field("gradient", gradient);
    field("steps", steps);
    field("evaluations", evaluations);
    field("shots", shots);
    field("stop_reason", stop_reason);
    field("diagnosis", diagnosis);
    field("exact_value", exact_value);
    field("std_error", std_error);
    field("lr", lr);
    field("stable_lr", stable_lr);
    field("start", start);
    field("start_value", start_value);
    field("start_slope", start_slope);
    field("best_point", best_point);
    field("best_value", best_value);
    field("value_history", history.values);
    field("gradient_norm_history", history.gradient_norms);
    field("evaluation_history", history.evaluations);
    field("shot_history", history.shots);
    field("restarts", history.restarts);
    field("point_history", history.points);
    field("lookahead_history", history.lookaheads);
  }
};

}  // namespace qnag
