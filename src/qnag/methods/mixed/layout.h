#pragma once

// A state is a real tensor, with an axis for each qubit that it holds. A step reads some axes wherever they
// lie, and writes its own as the lowest of a new tensor. So its writes are whole vectors, and the tensor can
// grow and shrink as qubits begin and finish.

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "qnag/base/bits.h"

namespace qnag::mixed {

constexpr std::size_t kMaxEntries = 16;

/// A tensor as groups: one for each value of the other axes, of `inputs` entries.
struct Gather {
  std::size_t inputs = 1;
  std::array<std::size_t, kMaxEntries> offsets{};  ///< from a group's start
  Mask rest = 0;                                   ///< the bits of an index that number the groups

  /// Rows of this length, one after another.
  static Gather rows(std::size_t count, std::size_t length) {
    Gather gather{length, {}, (count - 1) * length};
    for (std::size_t i = 0; i < length; ++i) gather.offsets[i] = i;
    return gather;
  }

  [[nodiscard]] std::size_t groups() const { return bit(std::popcount(rest)); }
  [[nodiscard]] std::size_t after(std::size_t start) const { return (start - rest) & rest; }
  [[nodiscard]] std::size_t start_of(std::size_t group) const {
    std::size_t start = 0;
    for (Mask left = rest; group != 0; left &= left - 1, group /= 2) start |= group % 2 * (left & -left);
    return start;
  }
};

class Layout {
 public:
  [[nodiscard]] int bits() const { return static_cast<int>(axes_.size()); }
  [[nodiscard]] bool has(int axis) const { return shift_of(axis) < bits(); }
  [[nodiscard]] int shift_of(int axis) const {
    return static_cast<int>(std::ranges::find(axes_, axis) - axes_.begin());
  }

  /// Removes those of these axes that it has. The first is the lowest in a group's entries.
  template <class Axes>
  Gather take(const Axes& taken) {
    Gather gather{.rest = bit(bits()) - 1};
    for (const int axis : taken) {
      for (int place = shift_of(axis); place < bits() && axes_[place] == axis; ++place) {
        for (std::size_t i = 0; i < gather.inputs; ++i)
          gather.offsets[gather.inputs + i] = gather.offsets[i] + bit(place);
        gather.inputs *= 2;
        gather.rest ^= bit(place);
      }
    }
    for (const int axis : taken) std::erase(axes_, axis);
    return gather;
  }

  void put_lowest(int axis, int width) { axes_.insert(axes_.begin(), width, axis); }

 private:
  std::vector<int> axes_;  // of each bit of an index
};

}  // namespace qnag::mixed
