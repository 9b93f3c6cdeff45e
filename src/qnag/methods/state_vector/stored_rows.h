#pragma once

// The states of a run, for code that goes amplitude by amplitude. They are in double precision.

#include <algorithm>

#include "qnag/circuit/transform.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// One row's state, or a row in each lane. A place is where a real part lies, and it is linear in an index:
/// the XOR of two indices has the XOR of their places.
struct StoredRows {
  double* psi = nullptr;
  double* lambda = nullptr;
  std::size_t first = 0;  ///< among the rows of the call
  std::size_t count = 1;
  int lane_bits = 0;
  bool rows_in_lanes = false;

  [[nodiscard]] std::size_t lanes() const { return bit(lane_bits); }

  /// For the first row. Each other is one place further.
  [[nodiscard]] std::size_t place(Mask index) const {
    return rows_in_lanes ? 2 * (index << lane_bits) : index + (index & ~low_bits(lane_bits));
  }
  [[nodiscard]] Amplitude get(const double* state, std::size_t at) const {
    return {state[at], state[at + lanes()]};
  }
  void set(double* state, std::size_t at, Amplitude value) const {
    state[at] = value.real();
    state[at + lanes()] = value.imag();
  }

  /// A state whose support has so many bits has 2^this entries.
  [[nodiscard]] int entry_bits(int bits) const {
    return std::max(kReadoutChunkBits, bits - (rows_in_lanes ? 0 : lane_bits));
  }
  [[nodiscard]] std::size_t doubles(int bits) const { return 2 * lanes() << entry_bits(bits); }

  /// Zeros all but the first 2^known amplitudes of a state of so many bits.
  void clear_beyond(double* state, int known, int bits) const {
    Mask index = bit(known);
    for (; !rows_in_lanes && index < lanes(); ++index) set(state, place(index), 0);
    std::fill(state + place(index), state + doubles(bits), 0.0);
  }
};

}  // namespace qnag
