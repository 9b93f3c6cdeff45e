// NAG on the natural gradient: steps are measured by how far the state moves, not the parameters.

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

// The metric at a point, plus a little of the identity: a circuit's metric is usually singular.
class DampedMetric {
 public:
  DampedMetric(Objective& objective, const Vector& point) : size_(std::ssize(point)) {
    matrix_ = Eigen::Map<const Eigen::MatrixXd>(objective.metric(point).data(), size_, size_);
    matrix_.diagonal().array() += 3e-3;
    factor_.compute(matrix_);
  }

  [[nodiscard]] Vector solve(Vector vector) const {
    Eigen::Map<Eigen::VectorXd> entries(vector.data(), size_);
    factor_.solveInPlace(entries);
    return vector;
  }

  [[nodiscard]] double squared_length(const Vector& vector) const {
    const Eigen::Map<const Eigen::VectorXd> entries(vector.data(), size_);
    return entries.dot(matrix_ * entries);
  }

 private:
  Eigen::Index size_;
  Eigen::MatrixXd matrix_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
};

class NaturalNag : public Rule {
 public:
  void start(const RunContext& run) override {
    anchor_ = run.state.point;
    recent_ = {run.state.value};
    rate_ = 0;
  }

  StepResult step(const RunContext& run) override {
    constexpr std::size_t kRecent = 5;
    RunState& state = run.state;
    const DampedMetric metric(run.objective, state.point);
    const Vector direction = metric.solve(state.gradient);
    const double slope = dot(state.gradient, direction);
    if (rate_ == 0) rate_ = 0.5 / norm(direction);

    if (!std::isfinite(rate_ * slope)) return StepResult::stuck;

    Vector gradient(direction.size());
    while (rate_ * slope > run.objective.resolution() * std::abs(state.value)) {
      Vector next_anchor = plus_scaled(state.point, -rate_, direction);
      const Vector velocity = plus_scaled(next_anchor, -1, anchor_);
      if (dot(state.gradient, velocity) > 0) {
        run.note_restart();
        steps_since_restart_ = -1;
      }
      const auto k = static_cast<double>(++steps_since_restart_);
      Vector trial = plus_scaled(next_anchor, k / (k + 3), velocity);
      const double value = run.evaluate(trial, gradient);
      if (!(value <= std::ranges::max(recent_) && all_finite(gradient))) {
        rate_ /= 2;
        anchor_ = state.point;
        steps_since_restart_ = -1;
        continue;
      }
      // The rate follows the inverse curvature that this step met, in the metric's units.
      const Vector change = plus_scaled(gradient, -1, state.gradient);
      const double met = std::sqrt(metric.squared_length(plus_scaled(trial, -1, state.point)) /
                                   dot(change, metric.solve(change)));
      rate_ = std::min(1.5 * rate_, met);
      recent_.push_back(value);
      if (recent_.size() > kRecent) recent_.erase(recent_.begin());
      anchor_ = std::move(next_anchor);
      state.lookahead = state.point = std::move(trial);
      state.value = value;
      state.gradient = std::move(gradient);
      return StepResult::moved;
    }
    return StepResult::at_minimum;
  }

  void visit(FieldVisitor& field) override {
    field("anchor", anchor_);
    field("recent", recent_);
    field("rate", rate_);
    field("steps_since_restart", steps_since_restart_);
  }

 private:
  Vector anchor_;
  Vector recent_;  // accepted values; a step may rise as far as the highest
  double rate_ = 0;
  std::int64_t steps_since_restart_ = 0;
};

}  // namespace

std::unique_ptr<Rule> make_natural_nag() { return std::make_unique<NaturalNag>(); }

}  // namespace qnag
