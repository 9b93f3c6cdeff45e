#pragma once

#include <span>
#include <vector>

#include "qnag/circuit/observable.h"

namespace qnag {

/// For each operation and each event of a circuit, whether it is needed.
struct Selection {
  std::vector<bool> operations;
  std::vector<bool> events;
};

/// What can change these expectations. Final measurements cannot.
Selection light_cone(const Circuit& circuit, std::span<const Observable> readouts);

/// What can change the bits that the circuit measures.
Selection light_cone_of_bits(const Circuit& circuit);

}  // namespace qnag
