#pragma once

#include "qnag/optimize/objective.h"

namespace qnag {

/// The largest magnitude of an eigenvalue of the Hessian at `point`, by power iteration on differences of
/// exact gradients. Zero if the objective is linear there, or not finite close by.
double largest_curvature(Objective& objective, const Vector& point);

}  // namespace qnag
