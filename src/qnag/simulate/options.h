#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "qnag/base/precision.h"
#include "qnag/circuit/noise.h"

namespace qnag {

/// Where a value can only be estimated, and no number is given.
constexpr std::uint64_t kDefaultShots = 1000;

/// How circuits are run.
struct SimulatorOptions {
  Noise noise;
  Precision precision = Precision::double_;
  std::string method = "auto";  ///< or the name of a row of the method table
  std::string device = "cpu";   ///< or "gpu", or "gpu:N"

  [[nodiscard]] double resolution() const {
    return precision == Precision::single ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
  }
};

}  // namespace qnag
