#pragma once

// A plan as the tables that the kernels read. kernels/tables.h explains the terms.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "qnag/methods/gpu/kernels/tables.h"
#include "qnag/methods/state_vector/state_reader.h"
#include "qnag/pauli/bit_algebra.h"
#include "qnag/pauli/rotation.h"

namespace qnag::gpu {

/// What the kernels were compiled for.
struct Shape {
  std::size_t amplitude_bytes = 16;
  int tile_bits = 11;
  int line_bits =
      3;  ///< every tile has this many lowest bits of the index, so that it moves whole cache lines

  [[nodiscard]] unsigned threads() const { return 1U << (tile_bits - kMemberBits); }
  [[nodiscard]] std::size_t tiles_bytes() const { return amplitude_bytes << tile_bits; }
  [[nodiscard]] std::size_t shares_bytes() const {
    return amplitude_bytes / 2 * kSlotsAtOnce * (threads() + 1);
  }
  /// The backward pass takes the most shared memory.
  [[nodiscard]] std::size_t shared_bytes() const { return 2 * tiles_bytes() + shares_bytes(); }
};

/// Passes [first, end) of a plan.
struct Passes {
  unsigned first = 0;
  unsigned end = 0;
};

/// What one row takes.
struct Effort {
  double amplitudes_moved = 0;  ///< from and to the device's memory
  double amplitudes_swept = 0;  ///< from and to shared memory
  double amplitudes_turned = 0;
  double multiply_adds = 0;
};

struct DevicePlan {
  Shape shape;
  Span support;  ///< bit i of a stored index stands for basis vector i
  std::vector<Tiling> passes;
  std::vector<Stretch> stretches;

  Passes gates;
  std::vector<MemberSweep> sweeps;
  std::vector<Turn> turns;
  std::vector<TurnTerm> terms;
  std::vector<TermAngle> term_angles;  ///< one for each term
  std::vector<AffineExpr> angles;
  std::vector<unsigned> slot_angles;  ///< whose derivative each slot of the gates' passes is a part of

  Passes measuring;
  Passes applying;  ///< the same tiles and groups, and the last has one slot
  std::vector<ReadoutGroup> groups;
  std::vector<ReadoutTerm> readout_terms;
  std::vector<unsigned> slot_readouts;  ///< whose value each slot of the measuring passes is a part of

  Effort effort;  ///< of a value and its gradient

  /// Each row's state has room for 2^this amplitudes.
  [[nodiscard]] int row_bits() const { return std::max<int>(support.dimension(), kMemberBits); }
  [[nodiscard]] std::size_t state_bytes() const { return shape.amplitude_bytes << row_bits(); }
};

/// The passes of the rotations, for a state that starts with this support. It is empty for |0...0>.
DevicePlan plan_gates(const std::vector<Rotation>& rotations, int qubits, const Shape& shape,
                      const Span& support = {});

/// Adds the passes of these readouts, which are in the frame.
void plan_readouts(DevicePlan& plan, std::span<const PauliSum> readouts);

struct ValuesPlan {
  DevicePlan plan;
  StateReader reader;  ///< of the outputs, from a copy of the state on the host
};

/// Both, for a static circuit without noise, under the cheaper framing.
ValuesPlan plan_values(const Circuit& circuit, std::span<const PauliSum> readouts, const Shape& shape,
                       const std::vector<Output>& outputs = {});

/// Roughly, for one row's value and gradient, in cycles of the host.
double estimated_cycles(const DevicePlan& plan);

/// Lines for people.
std::string explain(const DevicePlan& plan);

}  // namespace qnag::gpu
