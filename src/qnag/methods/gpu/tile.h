#pragma once

#include <vector>

#include "qnag/methods/gpu/plan.h"

namespace qnag::gpu {

/// The directions of a pass, as indices of the state.
class Tile {
 public:
  /// It spans `needed`, which lies below 2^bits_before, and every bit from there to `bits_after`. Where the
  /// block has room, the lowest other bits join them.
  Tile(Span needed, int bits_before, int bits_after, const Shape& shape);

  [[nodiscard]] int bits() const { return span_.dimension(); }
  [[nodiscard]] int spectator_bits() const { return static_cast<int>(spectators_.size()); }
  [[nodiscard]] bool contains(Mask direction) const { return span_.contains(direction); }

  /// From a direction of the state to one of places in the tile, and back.
  [[nodiscard]] Mask place_of(Mask direction) const { return span_.coordinates(direction); }
  [[nodiscard]] std::vector<Mask> directions_of(const std::vector<Mask>& places) const;

  /// The direction of each bit of a worker's number, if those of its place in the team go these ways.
  [[nodiscard]] std::vector<Mask> worker_directions(std::vector<Mask> thread_places) const;

  /// While the tile rests, the members are the top bits of a place.
  [[nodiscard]] std::vector<Mask> resting_workers() const;
  [[nodiscard]] std::vector<Mask> resting_members() const;

  /// With no stretches yet.
  [[nodiscard]] Tiling tiling() const;

 private:
  int bits_before_;
  Span span_;
  std::vector<Mask> spectators_;
};

/// Bit m is parity(m & pattern) ^ flip.
unsigned short odd_members(Mask pattern, bool flip);

/// Adds the sweep or group of this number to the plan's last pass. Returns its first slot in its stretch.
unsigned add_to_last_pass(DevicePlan& plan, unsigned number, unsigned slots);

}  // namespace qnag::gpu
