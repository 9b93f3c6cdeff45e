#include "qnag/optimize/curvature.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/random.h"

namespace qnag {
namespace {

// How far apart two gradients are taken.
double reach_at(const Objective& objective, const Vector& point) {
  return std::sqrt(objective.resolution()) * 10 * std::max(1.0, norm(point));
}

Vector random_direction(std::size_t size, Random& random) {
  Vector direction(size);
  for (double& entry : direction) entry = random.normal();
  return direction;
}

}  // namespace

double largest_curvature(Objective& objective, const Vector& point) {
  constexpr int kMaxIterations = 60;
  Vector gradient(point.size());
  objective.evaluate(point, gradient);
  Random random(0, Purpose::probe);
  Vector direction = random_direction(point.size(), random);

  const double reach = reach_at(objective, point);
  double curvature = 0;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    Vector nearby(point.size());
    objective.evaluate(plus_scaled(point, reach / norm(direction), direction), nearby);
    direction = plus_scaled(std::move(nearby), -1, gradient);
    const double previous = std::exchange(curvature, norm(direction) / reach);
    if (!std::isnormal(curvature)) return previous;
    if (std::abs(curvature - previous) < 1e-5 * curvature) break;
  }
  return curvature;
}

LeastCurvature least_curvature(Objective& objective, const Vector& point, std::size_t most_steps) {
  const auto steps = static_cast<Eigen::Index>(std::min(point.size(), most_steps));
  if (steps == 0) return {};
  Vector gradient(point.size());
  objective.evaluate(point, gradient);
  const double reach = reach_at(objective, point);
  Random random(0, Purpose::probe);
  std::vector<Vector> basis;
  const auto orthogonal = [&](Vector vector) {
    for (int pass = 0; pass < 2; ++pass) {
      for (const Vector& earlier : basis) add_scaled(vector, -dot(earlier, vector), earlier);
    }
    return vector;
  };
  Eigen::MatrixXd hessian =
      Eigen::MatrixXd::Zero(steps, steps);  // in that basis; only its lower half is read
  Vector change(point.size());
  for (Eigen::Index k = 0; k < steps; ++k) {
    abandon_if_overdue();
    Vector next = orthogonal(change);
    if (!(norm(next) > 1e-6 * norm(change))) next = orthogonal(random_direction(point.size(), random));
    basis.push_back(scaled(next, 1 / norm(next)));
    objective.evaluate(plus_scaled(point, reach, basis.back()), change);
    change = scaled(plus_scaled(std::move(change), -1, gradient), 1 / reach);
    for (Eigen::Index j = 0; j <= k; ++j) hessian(k, j) = dot(basis[j], change);
    if (!hessian.row(k).allFinite()) return {};
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(hessian);
  LeastCurvature least{solver.eigenvalues()(0), Vector(point.size()),
                       solver.eigenvalues().cwiseAbs().maxCoeff()};
  for (Eigen::Index k = 0; k < steps; ++k) add_scaled(least.direction, solver.eigenvectors()(k, 0), basis[k]);
  return least;
}

}  // namespace qnag
