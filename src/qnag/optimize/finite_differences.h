#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "qnag/base/vectors.h"

namespace qnag {

/// Central differences, for a function that comes without a gradient. The step, the cube root of the
/// rounding error, balances that error against the formula's own.
template <class Function>
void finite_differences(const Function& function, std::span<const double> point, std::span<double> gradient) {
  Vector moved(point.begin(), point.end());
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const double step = 6e-6 * std::max(1.0, std::abs(point[i]));
    moved[i] = point[i] + step;
    const double ahead = function(moved);
    moved[i] = point[i] - step;
    gradient[i] = (ahead - function(moved)) / (2 * step);
    moved[i] = point[i];
  }
}

}  // namespace qnag
