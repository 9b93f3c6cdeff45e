#include "qnag/optimize/escape.h"

#include <algorithm>
#include <cmath>

#include "qnag/optimize/curvature.h"

namespace qnag {
namespace {

class Prospector {
 public:
  explicit Prospector(const RunContext& run)
      : run_(run),
        state_(run.state),
        extent_(std::max(norm(state_.point), norm(plus_scaled(state_.point, -1, state_.start)))),
        noise_(100 * run.objective.resolution() * std::abs(state_.value)) {}

  // Ever longer strides, while the value does not rise. Level ground is crossed only as far as `level_reach`.
  [[nodiscard]] std::optional<Vector> walk(const Vector& direction, double first_stride,
                                           double level_reach) const {
    constexpr int kMaxStrides = 50;
    Vector best;
    double lowest = state_.value;
    double stride = first_stride;
    for (int count = 0; count < kMaxStrides; ++count, stride *= 3) {
      abandon_if_overdue();
      Vector point = plus_scaled(state_.point, stride / norm(direction), direction);
      run_.settings.bounds.project(point);
      const double value = run_.objective.evaluate(point, {});
      if (!std::isfinite(value) || value > lowest + noise_) break;
      if (value < lowest - noise_) {
        lowest = value;
        best = std::move(point);
      } else if (!best.empty() || stride > level_reach) {
        break;
      }
    }
    const double tolerance = run_.settings.tolerance;
    const double scale = std::min(std::abs(state_.value), std::max(0.0, state_.start_value - state_.value));
    const bool is_escape = !best.empty() && state_.value - lowest > 100 * tolerance * scale &&
                           norm(plus_scaled(best, -1, state_.point)) > std::sqrt(tolerance) * extent_;
    return is_escape ? std::optional(best) : std::nullopt;
  }

  [[nodiscard]] std::optional<Vector> along_unsettled_slopes(const Vector& gradient) const {
    Vector direction(gradient.size());
    run_.objective.evaluate(state_.start, direction);
    for (std::size_t i = 0; i < direction.size(); ++i)
      direction[i] = std::abs(gradient[i]) > 1e-4 * std::abs(direction[i]) ? -gradient[i] : 0;
    if (!std::isnormal(norm(direction))) return std::nullopt;
    return walk(direction, 1e-5 * std::max(extent_, 1e-10), 1e12 * std::max(1.0, extent_));
  }

  [[nodiscard]] std::optional<Vector> off_a_saddle() const {
    const auto effort = static_cast<std::size_t>(std::clamp<std::int64_t>(state_.evaluations / 2, 10, 40));
    const LeastCurvature least = least_curvature(run_.objective, state_.point, effort);
    // One that is next to nothing may be an inflection.
    if (least.direction.empty() || least.curvature > 1e-4 * least.greatest) return std::nullopt;
    for (const double sign : {1.0, -1.0}) {
      if (auto point =
              walk(scaled(least.direction, sign), 1e-3 * std::min(1.0, std::max(extent_, 1e-3)), 0.1))
        return point;
    }
    return std::nullopt;
  }

 private:
  const RunContext& run_;
  const RunState& state_;
  double extent_;
  double noise_;
};

}  // namespace

std::optional<Vector> find_escape(const RunContext& run) {
  const Prospector prospector(run);
  Vector gradient(run.state.point.size());
  run.objective.evaluate(run.state.point, gradient);
  if (auto point = prospector.along_unsettled_slopes(gradient)) return point;
  return prospector.off_a_saddle();
}

}  // namespace qnag
