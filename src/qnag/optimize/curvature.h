#pragma once

#include "qnag/optimize/objective.h"

namespace qnag {

/// The largest magnitude of an eigenvalue of the Hessian at `point`, by power iteration on differences of
/// exact gradients. Zero if the objective is linear there, or not finite close by.
double largest_curvature(Objective& objective, const Vector& point);

struct LeastCurvature {
  double curvature = 0;
  Vector direction;     ///< of length 1; empty if the objective is not finite close by
  double greatest = 0;  ///< the largest magnitude that was met
};

/// The Hessian's lowest eigenvalue, by at most `most_steps` of the Lanczos method. It is exact with as many
/// steps as there are parameters, and otherwise too high.
LeastCurvature least_curvature(Objective& objective, const Vector& point, std::size_t most_steps);

}  // namespace qnag
