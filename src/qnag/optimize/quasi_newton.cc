// auto-nag with exact gradients: a look-ahead with adaptive restart, preconditioned by the curvature that
// recent steps have met. Without the look-ahead it is BFGS. docs/optimizers.md has the equations.

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/optimize/inverse_hessian.h"
#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

// Up to the first size a whole matrix costs no more than the last steps do. Beyond the second it would swell
// a checkpoint.
bool is_matrix_cheap(std::size_t parameters, double evaluation_cycles) {
  constexpr std::size_t kAlwaysCheap = 160;
  constexpr std::size_t kNeverCheap = 800;
  return parameters <= kAlwaysCheap ||
         (parameters <= kNeverCheap &&
          10 * static_cast<double>(parameters * parameters) <= evaluation_cycles);
}

class QuasiNewton : public Rule {
 public:
  QuasiNewton(std::size_t memory, double most_momentum, bool uses_all_curvature)
      : memory_(memory), most_momentum_(most_momentum), uses_all_curvature_(uses_all_curvature) {}

  void start(const RunContext& run) override {
    forget(run);
    const Vector hessian = uses_all_curvature_ ? run.objective.known_curvature(anchor_) : Vector();
    if (hessian.empty()) return;
    memory_.seed(hessian, anchor_.size());
    radius_ = 2 * kMinRadius;
  }

  const Vector* aim(const RunContext& run) override {
    const RunState& state = run.state;
    Vector direction = memory_.descent(state.gradient);
    line_ = {.noise = run.objective.resolution() * std::abs(state.value),
             .promised = -dot(state.gradient, direction)};
    if (line_.promised <= line_.noise || norm(state.gradient) == 0) return give_up(StepResult::at_minimum);
    const Bounds& bounds = run.settings.bounds;
    bounds.block(state.point, direction, 1);
    if (!all_finite(direction)) return give_up(StepResult::stuck);
    if (const double length = norm(direction); length > radius_)
      direction = scaled(std::move(direction), radius_ / length);

    line_.next_anchor = plus_scaled(state.point, 1, direction);
    bounds.project(line_.next_anchor);
    const Vector velocity = plus_scaled(line_.next_anchor, -1, anchor_);
    // Restart if the momentum points uphill, or if the last step used up the slope that it would follow.
    if (dot(state.gradient, velocity) > 0 || slope_kept_ < 0.1) {
      if (steps_since_restart_ > 1 && most_momentum_ > 0) run.note_restart();
      steps_since_restart_ = 0;
    }
    const auto k = static_cast<double>(steps_since_restart_++);
    line_.step = plus_scaled(std::move(direction), std::min(most_momentum_, k / (k + 3)), velocity);
    return place_trial(run);
  }

  StepResult step(const RunContext& run) override {
    const StepResult result = search(run);
    if (result != StepResult::stuck || memory_.empty()) return result;
    // Where the minimum is 0, a gradient from differences promises a fall long after any is left.
    const RunState& state = run.state;
    const double resolution = run.objective.resolution();
    const bool is_spent = norm(state.gradient) <= std::sqrt(resolution) * state.start_slope &&
                          -dot(state.gradient, memory_.descent(state.gradient)) <=
                              resolution * (state.start_value - state.value);
    forget(run);  // the memory may mislead: try once more without it
    aim(run);
    const StepResult second = search(run);
    return second == StepResult::stuck && is_spent ? StepResult::at_minimum : second;
  }

  void visit(FieldVisitor& field) override {
    memory_.visit(field);
    field("anchor", anchor_);
    field("radius", radius_);
    field("slope_kept", slope_kept_);
    field("steps_since_restart", steps_since_restart_);
  }

 private:
  static constexpr double kMinRadius = 0.5;

  void forget(const RunContext& run) {
    anchor_ = run.state.point;
    radius_ = std::max(kMinRadius, 1e-6 * norm(anchor_));
    memory_.reset(run.state.gradient, radius_,
                  uses_all_curvature_ && run.settings.may_be_dense &&
                      is_matrix_cheap(anchor_.size(), run.objective.cycles()));
  }

  const Vector* give_up(StepResult why) {
    line_.failure = why;
    return nullptr;
  }

  // At the end of the step, unless that is too short to show a fall.
  const Vector* place_trial(const RunContext& run) {
    const RunState& state = run.state;
    line_.trial = plus_scaled(state.point, 1, line_.step);
    if (!run.settings.bounds.empty()) bend_at_bounds(run.settings.bounds, state, line_.step, line_.trial);
    line_.slope = dot(state.gradient, line_.step);
    if (-line_.slope > line_.noise / 2 && line_.trial != state.point) return &line_.trial;
    const bool negligible =
        line_.promised < 1e5 * line_.noise || minimum_is_within_rounding(state.point, state.gradient);
    return give_up(negligible ? StepResult::at_minimum : StepResult::stuck);
  }

  StepResult search(const RunContext& run) {
    const RunState& state = run.state;
    Vector gradient(state.point.size());
    for (; !line_.failure; place_trial(run)) {
      const double slope = line_.slope;
      const double value = run.evaluate(line_.trial, gradient);
      if (value == -HUGE_VAL) return StepResult::unbounded;
      const bool finite = std::isfinite(value) && all_finite(gradient);
      if (finite && value < state.value && value <= state.value + 1e-4 * slope) {
        accept_trial(run, value, std::move(gradient));
        return StepResult::moved;
      }
      // Back to the minimum of the parabola through the two values and the slope.
      const double shrink = finite ? std::clamp(-slope / (2 * (value - state.value - slope)), 0.1, 0.5) : 0.1;
      line_.step = scaled(std::move(line_.step), shrink);
      line_.next_anchor = plus_scaled(state.point, 1, line_.step);
      steps_since_restart_ = 0;
    }
    return *line_.failure;
  }

  void accept_trial(const RunContext& run, double value, Vector gradient) {
    RunState& state = run.state;
    slope_kept_ = dot(gradient, line_.step) / line_.slope;
    radius_ = std::max(kMinRadius, 2 * norm(line_.step));
    Vector change = plus_scaled(gradient, -1, state.gradient);
    // A slope that a bound has cut off says nothing of the curvature.
    for (const double sign : {1.0, -1.0}) run.settings.bounds.block(line_.trial, change, sign);
    memory_.learn(std::move(line_.step), std::move(change), line_.slope / line_.promised * line_.slope);
    anchor_ = std::move(line_.next_anchor);
    state.lookahead = state.point = std::move(line_.trial);
    state.value = value;
    state.gradient = std::move(gradient);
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

  // The search within one step.
  struct Line {
    double noise = 0;     // of the value
    double promised = 0;  // the fall, by the memory
    double slope = 0;     // along the step
    Vector step;
    Vector trial;
    Vector next_anchor;
    std::optional<StepResult> failure;
  };

  Line line_;
  InverseHessian memory_;
  double most_momentum_;
  bool uses_all_curvature_;
  Vector anchor_;  // x: the last point before the momentum was added. The state's point is the look-ahead y
  double radius_ = kMinRadius;
  double slope_kept_ = 0;  // the slope along the last step at its end, over that at its start
  std::int64_t steps_since_restart_ = 0;
};

}  // namespace

std::unique_ptr<Rule> make_auto_nag() { return std::make_unique<QuasiNewton>(40, 0.9, true); }
std::unique_ptr<Rule> make_lbfgs() { return std::make_unique<QuasiNewton>(10, 0, false); }

}  // namespace qnag
