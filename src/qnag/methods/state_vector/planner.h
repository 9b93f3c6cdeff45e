#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qnag/lowering/lowered.h"
#include "qnag/methods/state_vector/cost.h"
#include "qnag/methods/state_vector/kernels/kernels.h"
#include "qnag/methods/state_vector/plan.h"

namespace qnag {

enum class Layout : std::uint8_t { automatic, rows_in_lanes, tiles };

struct PlanRequest {
  int qubits = 0;
  const Kernels* kernels = nullptr;
  std::size_t rows = 1;  ///< how many rows an evaluation usually has
  Layout layout = Layout::automatic;
  int tile_bits = 0;  ///< 0 lets the planner choose
  Span support;       ///< of the state that the plan starts from; empty for |0...0>
  bool keeps_phase = false;
  bool goes_back = true;
  bool may_be_real = false;          ///< if nothing but the readouts will look at the state
  std::span<const Stretch> earlier;  ///< what comes before the rotations
  double good_enough_cycles = 0;     ///< with a plan that takes fewer, no variant of it is tried
};

/// The plan of least `estimated_cycles` among a few layouts and tile sizes. `readouts` are in the frame.
Plan choose_plan(const std::vector<Rotation>& rotations, std::span<const PauliSum> readouts,
                 const PlanRequest& request);

/// A guess at that plan's cycles, in a tenth of the time. It serves to compare two lowerings of one circuit.
double guessed_cycles(const std::vector<Rotation>& rotations, const PlanRequest& request);

}  // namespace qnag
