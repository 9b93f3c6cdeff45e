#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "qnag/optimize/bounds.h"

namespace qnag {

/// Central differences, for a function that comes without a gradient. The step, the cube root of the
/// rounding error, balances that error against the formula's own. Beside a bound, both points lie on its
/// inner side.
template <class Function>
void finite_differences(const Function& function, std::span<const double> point, double value,
                        const Bounds& bounds, std::span<double> gradient) {
  Vector moved(point.begin(), point.end());
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const auto at = [&](double offset) {
      moved[i] = bounds.held(i, point[i] + offset);
      return function(moved);
    };
    const double step = 6e-6 * std::max(1.0, std::abs(point[i]));
    const double room_above = bounds.empty() ? HUGE_VAL : bounds.upper[i] - point[i];
    const double room_below = bounds.empty() ? HUGE_VAL : point[i] - bounds.lower[i];
    if (std::min(room_above, room_below) >= step) {
      const double ahead = at(step);
      gradient[i] = (ahead - at(-step)) / (2 * step);
    } else {
      const double inward =
          room_above > room_below ? std::min(step, room_above / 2) : -std::min(step, room_below / 2);
      const double near = inward == 0 ? value : at(inward);
      gradient[i] = inward == 0 ? 0 : (4 * near - 3 * value - at(2 * inward)) / (2 * inward);
    }
    moved[i] = point[i];
  }
}

}  // namespace qnag
