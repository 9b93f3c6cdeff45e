#include "qnag/optimize/curvature.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/random.h"

namespace qnag {

double largest_curvature(Objective& objective, const Vector& point) {
  constexpr int kMostIterations = 60;
  Vector gradient(point.size());
  objective.evaluate(point, gradient);
  Random random(0, Purpose::probe);
  Vector direction(point.size());
  for (double& entry : direction) entry = random.normal();

  const double reach = std::sqrt(objective.resolution()) * 10 * std::max(1.0, norm(point));
  double curvature = 0;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Vector nearby(point.size());
    objective.evaluate(plus_scaled(point, reach / norm(direction), direction), nearby);
    direction = plus_scaled(std::move(nearby), -1, gradient);
    const double previous = std::exchange(curvature, norm(direction) / reach);
    if (!std::isnormal(curvature)) return previous;
    if (std::abs(curvature - previous) < 1e-5 * curvature) break;
  }
  return curvature;
}

}  // namespace qnag
