#pragma once

#include <span>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/decompose.h"
#include "qnag/engine/state_vector.h"
#include "qnag/expr/tape.h"
#include "qnag/simulate/hardware.h"

namespace qnag {

/// The Fubini-Study metric of a circuit: Re <d_i psi| (1 - |psi><psi|) |d_j psi>.
class Metric {
 public:
  /// It needs all of the state but for idle qubits, and no noise on gates.
  Metric(const Circuit& circuit, const Hardware& hardware);

  /// Row by row.
  Vector at(std::span<const double> inputs);

 private:
  Metric(const SeparateAngles& separate, std::size_t inputs);

  ExprFunction angles_;
  std::vector<StateProgram> programs_;  // one for each thread
};

}  // namespace qnag
