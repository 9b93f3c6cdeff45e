// The rules with a learning rate.

#include <algorithm>
#include <cmath>

#include "qnag/optimize/curvature.h"
#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

// A rule that moves by the gradient at its point. With exact gradients the last step, or the start, left that
// there. A sampled one is drawn first.
template <class Move>
const Vector* move_from_point(const RunContext& run, const Move& move) {
  RunState& state = run.state;
  state.lookahead = state.point;
  if (run.settings.is_sampled()) state.value = run.evaluate(state.point, state.gradient);
  move();
  return &state.point;
}

void evaluate_new_point(const RunContext& run) {
  if (!run.settings.is_sampled()) run.state.value = run.evaluate(run.state.point, run.state.gradient);
}

// v <- mu v - lr grad f(y);  x <- x + v.  NAG looks ahead to y = x + mu v, and momentum stays at y = x.
// We report x, never y (Sutskever et al. 2013). Gradient descent is mu = 0.
class Momentum : public Rule {
 public:
  Momentum(bool has_momentum, bool looks_ahead) : has_momentum_(has_momentum), looks_ahead_(looks_ahead) {}

  void start(const RunContext& run) override {
    velocity_.assign(run.state.point.size(), 0);
    ceiling_ = run.state.value;
    run.state.lr = run.settings.lr ? *run.settings.lr : measured_rate(run);
  }

  const Vector* aim(const RunContext& run) override {
    if (!looks_ahead_) return move_from_point(run, [&] { move(run); });
    run.state.lookahead = plus_scaled(run.state.point, momentum(run.settings), velocity_);
    return &run.state.lookahead;
  }

  StepResult step(const RunContext& run) override {
    RunState& state = run.state;
    if (looks_ahead_) {
      if (state.steps > 0 || run.settings.is_sampled())
        state.value = run.evaluate(state.lookahead, state.gradient);
      move(run);
    }
    if (run.settings.is_sampled()) return StepResult::moved;
    if (looks_ahead_) {
      state.value = run.objective.evaluate(state.point, {});  // for the record only, so it is not counted
    } else {
      evaluate_new_point(run);
    }
    if (!run.settings.lr && !(state.value <= ceiling_)) retreat(run);
    return StepResult::moved;
  }

  void visit(FieldVisitor& field) override {
    field("velocity", velocity_);
    field("ceiling", ceiling_);
  }

  [[nodiscard]] std::optional<double> stability_limit(const OptimizerSettings& settings) const override {
    const double mu = momentum(settings);
    return 2 * (1 + mu) / (looks_ahead_ ? 1 + 2 * mu : 1);
  }

 private:
  [[nodiscard]] double momentum(const OptimizerSettings& settings) const {
    return has_momentum_ ? settings.momentum : 0;
  }

  void move(const RunContext& run) {
    const double mu = momentum(run.settings);
    for (std::size_t i = 0; i < velocity_.size(); ++i) {
      velocity_[i] = mu * velocity_[i] - run.state.lr * run.state.gradient[i];
      run.state.point[i] += velocity_[i];
    }
  }

  // Half the inverse curvature; and where the ground is nearly flat, a first step no longer than the point.
  static double measured_rate(const RunContext& run) {
    if (!run.objective.has_exact_value())
      reject("{} needs a learning rate here: curvature cannot be measured", run.settings.optimizer);
    const Vector& point = run.state.point;
    Vector gradient(point.size());
    run.objective.evaluate(point, gradient);
    const double bound =
        std::max(largest_curvature(run.objective, point), norm(gradient) / std::max(1.0, 2 * norm(point)));
    return bound > 0 ? 0.5 / bound : 1;
  }

  // The measured rate suited the start but not this ground: return to the best point and halve it.
  void retreat(const RunContext& run) {
    run.state.lr /= 2;
    run.state.point = run.state.best_point;
    std::ranges::fill(velocity_, 0);
    evaluate_new_point(run);
    run.note_restart();
  }

  bool has_momentum_;
  bool looks_ahead_;
  Vector velocity_;
  double ceiling_ = 0;  // the value that the rule started from
};

// Kingma and Ba (2015), with their beta2 and epsilon; beta1 is the momentum.
class Adam : public Rule {
 public:
  void start(const RunContext& run) override {
    mean_.assign(run.state.point.size(), 0);
    mean_square_ = mean_;
    run.state.lr = run.settings.lr.value_or(0.05);
  }

  const Vector* aim(const RunContext& run) override {
    return move_from_point(run, [&] { move(run); });
  }

  StepResult step(const RunContext& run) override {
    evaluate_new_point(run);
    return StepResult::moved;
  }

  void visit(FieldVisitor& field) override {
    field("mean", mean_);
    field("mean_square", mean_square_);
  }

 private:
  void move(const RunContext& run) {
    constexpr double kBeta2 = 0.999;
    RunState& state = run.state;
    const double beta1 = run.settings.momentum;
    const auto t = static_cast<double>(state.steps + 1);
    const double mean_unbias = 1 / (1 - std::pow(beta1, t));
    const double square_unbias = 1 / (1 - std::pow(kBeta2, t));
    for (std::size_t i = 0; i < mean_.size(); ++i) {
      const double g = state.gradient[i];
      mean_[i] = beta1 * mean_[i] + (1 - beta1) * g;
      mean_square_[i] = kBeta2 * mean_square_[i] + (1 - kBeta2) * g * g;
      state.point[i] -=
          state.lr * mean_[i] * mean_unbias / (std::sqrt(mean_square_[i] * square_unbias) + 1e-8);
    }
  }

  Vector mean_;
  Vector mean_square_;
};

}  // namespace

std::unique_ptr<Rule> make_nag() { return std::make_unique<Momentum>(true, true); }
std::unique_ptr<Rule> make_momentum() { return std::make_unique<Momentum>(true, false); }
std::unique_ptr<Rule> make_gd() { return std::make_unique<Momentum>(false, false); }
std::unique_ptr<Rule> make_adam() { return std::make_unique<Adam>(); }

}  // namespace qnag
