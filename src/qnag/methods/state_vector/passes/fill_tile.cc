#include "qnag/methods/state_vector/passes/schedule.h"

namespace qnag {

TileWork fill_tile(RotationQueue& queue, const Span& support, const TileLimits& limits) {
  TileWork work;
  for (int i = 0; i < limits.fixed; ++i) work.tile.insert(support.basis()[i]);
  Span grown = support;
  while (true) {
    Mask first_known = 0;  // the first ready flips that the tile lacks, inside and outside the support
    Mask first_new = 0;
    const auto fits = [&](const Rotation& rotation) {
      if (work.tile.contains(rotation.pauli.x)) return true;
      Mask& first = grown.contains(rotation.pauli.x) ? first_known : first_new;
      if (first == 0) first = rotation.pauli.x;
      return false;
    };
    queue.take(fits, work.rotations);

    const int known = work.tile.dimension() - (grown.dimension() - support.dimension());
    if (grown.dimension() >= limits.support) first_new = 0;
    const Mask direction = first_known != 0 && known < limits.known ? first_known : first_new;
    if (direction == 0 || work.tile.dimension() >= limits.directions) return work;
    work.tile.insert(direction);
    grown.insert(direction);
  }
}

}  // namespace qnag
