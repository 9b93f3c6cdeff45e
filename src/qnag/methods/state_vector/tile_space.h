#pragma once

#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "qnag/methods/state_vector/passes/schedule.h"
#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// Translates the rotations of one pass from qubit masks to indices within a tile. The plan and the pass must
/// outlive it.
class TileSpace {
 public:
  /// Extends the plan's support by the steps' flips, and sets the pass's directions. A tile has at least
  /// `least_bits`, if the state has.
  TileSpace(Plan& plan, Pass& pass, std::vector<Step>& steps, int least_bits);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// These two are of a vector's index, among all that the tile comes to have.
  [[nodiscard]] TileIndex vector_flip(const Pauli& pauli) const;
  [[nodiscard]] TileIndex vector_check(Mask check) const;

  [[nodiscard]] TileIndex entry_check(Mask check) const { return vector_check(check) >> 1U; }
  [[nodiscard]] SpectatorParity spectator_parity(Mask check, bool flip) const;

  /// These give the rotation's angle a place in the plan.
  SignedAngle phase_angle(const Rotation& rotation);
  Turn turn_of(const Rotation& rotation);

 private:
  std::uint32_t place_of(const AffineExpr& angle);

  Plan& plan_;
  const Pass& pass_;
  Span tile_;  // as indices of the state's amplitudes
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_multimap<std::size_t, std::uint32_t> places_{&memory_};  // by a hash of the angle
};

}  // namespace qnag
