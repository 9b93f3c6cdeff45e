#pragma once

#include "qnag/optimize/bounds.h"
#include "qnag/optimize/objective.h"

namespace qnag {

/// An objective that is only ever asked within bounds. Its gradient has no part that they would block, so it
/// is zero at a minimum on a bound, and every rule and test of convergence works unchanged.
class BoundedObjective final : public Objective {
 public:
  /// Both must outlive this.
  BoundedObjective(Objective& inner, const Bounds& bounds) : inner_(inner), bounds_(bounds) {}

  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    const double value = inner_.evaluate(projected(point), gradient);
    bounds_.block(point, gradient, -1);
    return value;
  }

  double sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) override {
    const double value = inner_.sample(projected(point), gradient, draw);
    bounds_.block(point, gradient, -1);
    return value;
  }

  [[nodiscard]] std::vector<Variation> variations() const override { return inner_.variations(); }
  double sample_rises(std::span<const double> point, const Brackets& brackets, std::span<double> rises,
                      const Draw& draw) override {
    return inner_.sample_rises(projected(point), {projected(brackets.low), projected(brackets.high)}, rises,
                               draw);
  }
  [[nodiscard]] Vector known_curvature(std::span<const double> point) const override {
    return inner_.known_curvature(point);
  }
  [[nodiscard]] double cycles() const override { return inner_.cycles(); }
  [[nodiscard]] double sample_error() const override { return inner_.sample_error(); }
  [[nodiscard]] std::uint64_t shots_taken(const Draw& draw, bool with_gradient) override {
    return inner_.shots_taken(draw, with_gradient);
  }
  [[nodiscard]] bool has_exact_value() const override { return inner_.has_exact_value(); }
  Vector metric(std::span<const double> point) override { return inner_.metric(projected(point)); }
  void set_warm_up(bool on) override { inner_.set_warm_up(on); }
  [[nodiscard]] double resolution() const override { return inner_.resolution(); }

 private:
  [[nodiscard]] Vector projected(std::span<const double> point) const {
    Vector inside(point.begin(), point.end());
    bounds_.project(inside);
    return inside;
  }

  Objective& inner_;
  const Bounds& bounds_;
};

}  // namespace qnag
