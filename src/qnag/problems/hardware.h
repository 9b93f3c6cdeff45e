#pragma once

#include <limits>

#include "qnag/circuit/noise.h"
#include "qnag/engine/kernels/kernels.h"
#include "qnag/engine/sampling/density_matrix.h"

namespace qnag {

/// How a problem's circuits are run.
struct Hardware {
  Noise noise;
  Precision precision = Precision::double_;

  /// False where noise on so many qubits can only be sampled, by trajectories.
  [[nodiscard]] bool has_exact_value(int qubits) const {
    return !noise.on_gates() || DensityMatrix::fits(qubits);
  }

  [[nodiscard]] double resolution() const {
    return precision == Precision::single ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
  }
};

}  // namespace qnag
