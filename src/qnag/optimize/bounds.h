#pragma once

#include <algorithm>
#include <span>

#include "qnag/base/vectors.h"

namespace qnag {

/// The least and the greatest value of each parameter. Both are empty if there are none.
struct Bounds {
  Vector lower;
  Vector upper;

  [[nodiscard]] bool empty() const { return lower.empty(); }

  [[nodiscard]] double held(std::size_t i, double value) const {
    return empty() ? value : std::clamp(value, lower[i], upper[i]);
  }

  /// To the nearest point within them.
  void project(std::span<double> point) const {
    for (std::size_t i = 0; i < lower.size(); ++i) point[i] = held(i, point[i]);
  }

  /// Zeroes each entry of `sign * direction` that would leave them at once.
  void block(std::span<const double> point, std::span<double> direction, double sign) const {
    for (std::size_t i = 0; i < lower.size() && !direction.empty(); ++i) {
      if (sign * direction[i] < 0 ? point[i] <= lower[i] : point[i] >= upper[i]) direction[i] = 0;
    }
  }
};

}  // namespace qnag
