#include "qnag/methods/gpu/tile.h"

#include <algorithm>

namespace qnag::gpu {

Tile::Tile(Span needed, int bits_before, int bits_after, const Shape& shape) : bits_before_(bits_before) {
  bits_after = std::max<int>(bits_after, kMemberBits);  // spare bits hold zeros
  const int room = shape.tile_bits - (bits_after - bits_before);
  for (int i = 0; i < bits_before && needed.dimension() < room; ++i) needed.insert(bit(i));
  spectators_ = needed.complement(bits_before);
  std::vector<Mask> rising = needed.basis().to_vector();
  std::ranges::sort(rising);
  for (const Mask direction : rising) span_.insert(direction);
  for (int i = bits_before; i < bits_after; ++i) span_.insert(bit(i));
}

std::vector<Mask> Tile::directions_of(const std::vector<Mask>& places) const {
  std::vector<Mask> directions(places.size());
  std::ranges::transform(places, directions.begin(),
                         [&](Mask place) { return combine(span_.basis(), place); });
  return directions;
}

std::vector<Mask> Tile::worker_directions(std::vector<Mask> thread_places) const {
  thread_places.resize(bits() - kMemberBits);
  std::vector<Mask> directions = directions_of(thread_places);
  directions.insert(directions.end(), spectators_.begin(), spectators_.end());
  return directions;
}

std::vector<Mask> Tile::resting_workers() const { return worker_directions(Span().complement(bits())); }

std::vector<Mask> Tile::resting_members() const {
  return {span_.basis().end() - kMemberBits, span_.basis().end()};
}

Tiling Tile::tiling() const {
  Tiling tiling{.tile_bits = static_cast<unsigned>(bits()),
                .bits_before = static_cast<unsigned>(bits_before_),
                .bits_after = static_cast<unsigned>(bits() + spectator_bits())};
  std::vector<Mask> workers = resting_workers();
  workers.resize(4 * std::size(tiling.by_worker));
  for (std::size_t i = 0; i < std::size(tiling.by_worker); ++i) {
    for (Mask four_bits = 0; four_bits < 16; ++four_bits)
      tiling.by_worker[i][four_bits] = combine(workers, four_bits << (4 * i));
  }
  const std::vector<Mask> members = resting_members();
  for (Mask m = 0; m < bit(kMemberBits); ++m) tiling.by_member[m] = combine(members, m);
  return tiling;
}

unsigned short odd_members(Mask pattern, bool flip) {
  Mask odd = 0;
  for (int m = 0; m < 1 << kMemberBits; ++m) odd |= parity(m & pattern) != flip ? bit(m) : 0;
  return static_cast<unsigned short>(odd);
}

unsigned add_to_last_pass(DevicePlan& plan, unsigned number, unsigned slots) {
  Tiling& pass = plan.passes.back();
  const bool is_first = pass.first_stretch == pass.end_stretch;
  if (is_first) {
    pass.first_stretch = plan.stretches.size();
    pass.first = number;
  }
  if (is_first || plan.stretches.back().slots + slots > kSlotsAtOnce)
    plan.stretches.push_back({.first = number, .first_slot = pass.slots});
  pass.end_stretch = plan.stretches.size();
  pass.slots += slots;
  Stretch& stretch = plan.stretches.back();
  pass.end = stretch.end = number + 1;
  stretch.slots += slots;
  return stretch.slots - slots;
}

}  // namespace qnag::gpu
