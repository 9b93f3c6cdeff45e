#pragma once

// The state is a pure one, with an axis for each qubit and one for real and imaginary parts. A qubit has no
// axis before its first step, and is measured away after its last.

#include <vector>

#include "qnag/methods/mixed/kernels.h"
#include "qnag/methods/mixed/steps.h"

namespace qnag::trajectories {

struct Stage {
  std::size_t step = 0;
  int read_qubit =
      -1;  ///< if it is not negative, the stage is this qubit's final measurement, after the step
  mixed::Contraction contraction;
  Mask fresh = 0;  ///< bit i is set if the step's qubit i begins here
};

struct Plan {
  explicit Plan(const mixed::Schedule& schedule);

  [[nodiscard]] bool is_too_large() const { return max_qubits >= kMaxPackedQubits - 3; }

  std::vector<mixed::Step> steps;
  std::vector<Stage> stages;  ///< unfinished if it is too large

  int bits = 0;
  int max_qubits = 0;  ///< at once
};

}  // namespace qnag::trajectories
