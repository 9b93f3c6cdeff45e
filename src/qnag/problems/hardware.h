#pragma once

#include <limits>

#include "qnag/circuit/noise.h"
#include "qnag/engine/kernels/kernels.h"

namespace qnag {

/// How a problem's circuits are run.
struct Hardware {
  Noise noise;
  Precision precision = Precision::double_;

  [[nodiscard]] double resolution() const {
    return precision == Precision::single ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
  }
};

}  // namespace qnag
