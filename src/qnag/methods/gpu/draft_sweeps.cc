// The cheap turns are a layer, with a rotation on each bit of the members' number, and a phase on each such
// bit. Any other phases cost least when many are taken together, so they wait until they are in the way.

#include "qnag/methods/gpu/draft_sweeps.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "qnag/methods/gpu/kernels/tables.h"

namespace qnag::gpu {
namespace {

// As if they were on different qubits.
bool are_apart(const Rotation& a, const Rotation& b) {
  return !parity(a.pauli.x & b.pauli.z) && !parity(a.pauli.z & b.pauli.x);
}

bool can_share_layer(const Rotation& a, const Rotation& b) {
  return a.controls.empty() && b.controls.empty() && a.is_real() == b.is_real() && are_apart(a, b);
}

class Drafter {
 public:
  explicit Drafter(RotationQueue& queue) : queue_(queue) {}

  SweepDraft draft() {
    do {
      while (take_layer()) take_a_phase_for_each_bit();
    } while (has_room() && take([](const Rotation& rotation) { return rotation.is_phase(); }));
    return sweep_;
  }

 private:
  [[nodiscard]] bool has_room() const { return sweep_.flips.dimension() < kMemberBits; }

  bool take(const std::function<bool(const Rotation&)>& accept) {
    std::vector<const Rotation*> taken;
    queue_.take(accept, taken);
    sweep_.rotations.insert(sweep_.rotations.end(), taken.begin(), taken.end());
    return !taken.empty();
  }

  // The last direction is not spent on a rotation that would begin a layer of the next sweep.
  [[nodiscard]] bool has_room_for(const Rotation& rotation) const {
    if (sweep_.flips.contains(rotation.pauli.x) || sweep_.flips.dimension() + 1 < kMemberBits) return true;
    return has_room() && std::ranges::all_of(sweep_.rotations, [&](const Rotation* other) {
             return are_apart(rotation, *other);
           });
  }

  bool take_layer() {
    std::vector<const Rotation*> layer;
    return take([&](const Rotation& rotation) {
      if (rotation.is_phase() || !has_room_for(rotation)) return false;
      if (!std::ranges::all_of(layer,
                               [&](const Rotation* other) { return can_share_layer(rotation, *other); }))
        return false;
      sweep_.flips.insert(rotation.pauli.x);
      layer.push_back(&rotation);
      return true;
    });
  }

  void take_a_phase_for_each_bit() {
    Mask bits_taken = 0;
    take([&](const Rotation& rotation) {
      const Mask pattern = restrict_to(rotation.pauli.z, sweep_.flips.basis());
      if (!rotation.is_phase() || !std::has_single_bit(pattern) || (pattern & bits_taken) != 0) return false;
      bits_taken |= pattern;
      return true;
    });
  }

  RotationQueue& queue_;
  SweepDraft sweep_;
};

}  // namespace

std::vector<SweepDraft> draft_sweeps(const TileWork& work, int qubits) {
  RotationQueue queue(work.rotations, qubits);
  std::vector<SweepDraft> sweeps;
  do {
    sweeps.push_back(Drafter(queue).draft());
  } while (!queue.empty());
  return sweeps;
}

}  // namespace qnag::gpu
