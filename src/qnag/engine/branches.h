#pragma once

#include <functional>
#include <string>
#include <vector>

#include "qnag/engine/state_vector.h"

namespace qnag {

/// Shots that have had the same outcomes and errors so far, and so share one state.
struct Branch {
  StateVector state;
  Frame frame;
  std::string bits;  ///< '0' or '1' for each classical bit, the first first
  std::uint64_t shots = 0;
  std::vector<Rotation> pending;  ///< lowered, but not yet run
  std::size_t position = 0;
  std::size_t event = 0;

  void run_pending(int qubits);

  /// Measures `basis` once for each shot.
  void sample(const Pauli& basis, int qubits, Random& random, const Tally& tally);
};

/// Runs a circuit with no inputs, splitting the shots wherever a measurement, a reset or noise can go more
/// than one way. Each branch that gets a shot is simulated once, and ends in `finish`, which is left to make
/// the final measurements.
void follow_branches(const Circuit& circuit, double readout_error, const Kernels& kernels,
                     std::uint64_t shots, Random& random, const std::function<void(Branch&)>& finish);

/// The same, ending each branch by measuring `basis`.
void sample_branches(const Circuit& circuit, double readout_error, const Kernels& kernels,
                     std::uint64_t shots, const Pauli& basis, Random& random, const TallyAfter& tally_after);

}  // namespace qnag
