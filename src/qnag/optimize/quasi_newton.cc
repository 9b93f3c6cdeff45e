// auto-nag with exact gradients: a look-ahead with adaptive restart, preconditioned by the curvature that
// recent steps have met. Without the look-ahead it is L-BFGS. docs/optimizers.md has the equations.

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

// The last steps s and the changes of gradient u along them, which stand for the inverse Hessian.
class CurvatureMemory {
 public:
  explicit CurvatureMemory(std::size_t capacity) : capacity_(capacity) {}

  void reset(const Vector& gradient, double step_length) {
    steps_.clear();
    changes_.clear();
    products_.clear();
    scale_ = step_length / norm(gradient);
  }

  void learn(Vector step, Vector change) {
    const double product = dot(step, change);
    const double change_norm = norm(change);
    if (!(product > 1e-10 * norm(step) * change_norm)) {  // flat or concave: be bolder
      scale_ *= 2;
      return;
    }
    scale_ = product / change_norm / change_norm;
    if (steps_.size() == capacity_) {
      steps_.erase(steps_.begin());
      changes_.erase(changes_.begin());
      products_.erase(products_.begin());
    }
    steps_.push_back(std::move(step));
    changes_.push_back(std::move(change));
    products_.push_back(product);
  }

  // -H^-1 gradient, by the two-loop recursion.
  [[nodiscard]] Vector descent(const Vector& gradient) const {
    Vector direction = scaled(gradient, -1);
    Vector shares(steps_.size());
    for (std::size_t i = steps_.size(); i-- > 0;) {
      shares[i] = dot(steps_[i], direction) / products_[i];
      add_scaled(direction, -shares[i], changes_[i]);
    }
    direction = scaled(std::move(direction), scale_);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      add_scaled(direction, shares[i] - dot(changes_[i], direction) / products_[i], steps_[i]);
    }
    return direction;
  }

  [[nodiscard]] bool empty() const { return steps_.empty(); }

  void visit(FieldVisitor& field) {
    field("memory_steps", steps_);
    field("memory_changes", changes_);
    field("memory_products", products_);
    field("memory_scale", scale_);
  }

 private:
  std::size_t capacity_;
  std::vector<Vector> steps_;
  std::vector<Vector> changes_;
  Vector products_;
  double scale_ = 0;
};

class QuasiNewton : public Rule {
 public:
  QuasiNewton(std::size_t memory, double most_momentum) : memory_(memory), most_momentum_(most_momentum) {}

  void start(const RunContext& run) override {
    anchor_ = run.state.point;
    radius_ = std::max(kLeastRadius, 1e-6 * norm(anchor_));
    memory_.reset(run.state.gradient, radius_);
  }

  StepResult step(const RunContext& run) override {
    const StepResult result = try_step(run);
    if (result != StepResult::stuck || memory_.empty()) return result;
    start(run);  // the memory may mislead: try once more without it
    return try_step(run);
  }

  void visit(FieldVisitor& field) override {
    memory_.visit(field);
    field("anchor", anchor_);
    field("radius", radius_);
    field("slope_kept", slope_kept_);
    field("steps_since_restart", steps_since_restart_);
  }

 private:
  static constexpr double kLeastRadius = 0.5;

  StepResult try_step(const RunContext& run) {
    RunState& state = run.state;
    const double noise = run.objective.resolution() * std::abs(state.value);
    Vector direction = memory_.descent(state.gradient);
    const double promised = -dot(state.gradient, direction);
    if (promised <= noise || norm(state.gradient) == 0) return StepResult::at_minimum;
    const Bounds& bounds = run.settings.bounds;
    bounds.block(state.point, direction, 1);
    if (!all_finite(direction)) return StepResult::stuck;
    if (const double length = norm(direction); length > radius_)
      direction = scaled(std::move(direction), radius_ / length);

    Vector next_anchor = plus_scaled(state.point, 1, direction);
    bounds.project(next_anchor);
    const Vector velocity = plus_scaled(next_anchor, -1, anchor_);
    // Restart if the momentum points uphill, or if the last step used up the slope that it would follow.
    if (dot(state.gradient, velocity) > 0 || slope_kept_ < 0.1) {
      if (steps_since_restart_ > 1 && most_momentum_ > 0) run.note_restart();
      steps_since_restart_ = 0;
    }
    const auto k = static_cast<double>(steps_since_restart_++);
    Vector step = plus_scaled(std::move(direction), std::min(most_momentum_, k / (k + 3)), velocity);

    Vector gradient(step.size());
    while (true) {
      Vector trial = plus_scaled(state.point, 1, step);
      if (!bounds.empty()) bend_at_bounds(bounds, state, step, trial);
      const double slope = dot(state.gradient, step);
      if (!(-slope > noise / 2) || trial == state.point) {
        const bool negligible =
            promised < 1e5 * noise || minimum_is_within_rounding(state.point, state.gradient);
        return negligible ? StepResult::at_minimum : StepResult::stuck;
      }
      const double value = run.evaluate(trial, gradient);
      if (value == -HUGE_VAL) return StepResult::unbounded;
      const bool finite = std::isfinite(value) && all_finite(gradient);
      if (finite && value < state.value && value <= state.value + 1e-4 * slope) {
        slope_kept_ = dot(gradient, step) / slope;
        radius_ = std::max(kLeastRadius, 2 * norm(step));
        Vector change = plus_scaled(gradient, -1, state.gradient);
        // A slope that a bound has cut off says nothing of the curvature.
        for (const double sign : {1.0, -1.0}) bounds.block(trial, change, sign);
        memory_.learn(std::move(step), std::move(change));
        anchor_ = std::move(next_anchor);
        state.lookahead = state.point = std::move(trial);
        state.value = value;
        state.gradient = std::move(gradient);
        return StepResult::moved;
      }
      // Back to the minimum of the parabola through the two values and the slope.
      const double shrink = finite ? std::clamp(-slope / (2 * (value - state.value - slope)), 0.1, 0.5) : 0.1;
      step = scaled(std::move(step), shrink);
      next_anchor = plus_scaled(state.point, 1, step);
      steps_since_restart_ = 0;
    }
  }

  // Makes the step end within the bounds, after shortening it until that still leads downhill.
  static void bend_at_bounds(const Bounds& bounds, const RunState& state, Vector& step, Vector& trial) {
    for (int halvings = 0;; ++halvings) {
      bounds.project(trial);
      if (halvings == 20 || dot(state.gradient, plus_scaled(trial, -1, state.point)) < 0) break;
      trial = plus_scaled(state.point, std::ldexp(0.5, -halvings), step);
    }
    step = plus_scaled(trial, -1, state.point);
  }

  // Whether the memory puts the minimum within the rounding error of the point itself.
  [[nodiscard]] bool minimum_is_within_rounding(const Vector& point, const Vector& gradient) const {
    return norm(memory_.descent(gradient)) <= 1e-12 * norm(point);
  }

  CurvatureMemory memory_;
  double most_momentum_;
  Vector anchor_;  // x: the last point before the momentum was added. The state's point is the look-ahead y
  double radius_ = kLeastRadius;
  double slope_kept_ = 0;  // the slope along the last step at its end, over that at its start
  std::int64_t steps_since_restart_ = 0;
};

}  // namespace

std::unique_ptr<Rule> make_auto_nag() { return std::make_unique<QuasiNewton>(40, 0.9); }
std::unique_ptr<Rule> make_lbfgs() { return std::make_unique<QuasiNewton>(10, 0); }

}  // namespace qnag
