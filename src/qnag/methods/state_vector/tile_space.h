#pragma once

#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "qnag/methods/state_vector/passes/schedule.h"
#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// Translates the rotations of one pass from qubit masks to indices within a tile. The plan must outlive it.
class TileSpace {
 public:
  /// Extends the plan's support by the steps' flips, and sets the pass's directions. A tile has at least
  /// `least_bits`, if the state has.
  TileSpace(Plan& plan, Pass& pass, std::vector<Step>& steps, int least_bits, int qubits);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Of a vector's index, among all that the tile comes to have.
  [[nodiscard]] TileIndex vector_check(Mask check) const;

  [[nodiscard]] TileIndex entry_check(Mask check) const { return vector_check(check) >> 1U; }
  [[nodiscard]] SpectatorParity spectator_parity(Mask check, bool flip) const;

  /// These give the angle a place in the plan.
  std::uint32_t place_of(const AffineExpr& angle);
  Turn turn_of(const Rotation& rotation);

 private:
  // A flip or a check, on the indices of the whole state and on those of the tile.
  struct Image {
    Mask stored = 0;
    Mask local = 0;
  };
  static Image image_of(Mask qubits, const std::vector<Image>& by_qubit);
  [[nodiscard]] TileIndex vector_check(const Image& check) const;
  [[nodiscard]] SpectatorParity spectator_parity(const Image& check, bool flip) const;

  Plan& plan_;
  std::vector<Image> flips_;  // both maps are linear, so these have the image of each qubit
  std::vector<Image> checks_;
  Mask spectators_ = 0;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_multimap<std::size_t, std::uint32_t> places_{&memory_};  // by a hash of the angle
};

}  // namespace qnag
