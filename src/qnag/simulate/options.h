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
  std::uint64_t shots = 0;      ///< that an estimate will usually take. With none, values are to be exact

  [[nodiscard]] double resolution() const {
    return precision == Precision::single ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
  }
};

}  // namespace qnag
