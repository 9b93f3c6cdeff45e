#pragma once

// Which gates a noise model sees in a circuit. A standard gate, or a block that a rule names, is one gate.
// Any other block is opened, and a gate on more than two qubits is broken up.

#include <cstdint>
#include <vector>

#include "qnag/circuit/noise.h"

namespace qnag {

struct NoisePlaces {
  static constexpr std::int32_t kNoGate = -1;

  Circuit circuit;                      ///< with no transform, and no gate on more than two qubits
  std::vector<NamedGate> gates;         ///< each that differs, once
  std::vector<std::int32_t> gate_ends;  ///< for each operation, the place in `gates` of the one that it ends
};

/// Throws if a rule names a block on more than two qubits.
NoisePlaces place_noise(const Circuit& circuit, const Noise& noise);

}  // namespace qnag
