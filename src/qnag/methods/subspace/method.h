#pragma once

#include <optional>

#include "qnag/methods/method.h"

namespace qnag {

/// Stores only the amplitudes that have the counts of ones that the circuit conserves.
Assessment assess_subspace(const CircuitTask& task);
std::unique_ptr<Program> compile_subspace(const CircuitTask& task);

/// What is known of the states that have the counts that a circuit conserves.
struct Reach {
  bool conserves = false;
  std::optional<double> lowest_energy;  ///< nothing if finding it would take too long
};

/// It spends about `cycles` at most.
Reach reach_of(const Circuit& circuit, const Observable& observable, double cycles);

}  // namespace qnag
