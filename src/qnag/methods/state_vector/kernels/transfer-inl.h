// Moves tiles between a state and the scratch.

#if defined(QNAG_TRANSFER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_TRANSFER_INL_H
#undef QNAG_TRANSFER_INL_H
#else
#define QNAG_TRANSFER_INL_H
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>

#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// Where the entries of a pass's tiles lie in the state. A state that is in the scratch already is its own
/// tile.
template <class T>
class TilePlaces {
 public:
  explicit TilePlaces(const Pass& pass) {
    for (int i = 0; i < pass.bits_after; ++i)
      steps_[i] = kEntry<T> * combine(pass.directions, low_bits(i + 1));
  }

  /// A tile that leaves the scratch or enters it. One with no entries stands for none.
  struct Move {
    Mask origin = 0;
    std::size_t entries = 0;
  };

  /// Puts one tile back, times the scale, while it gathers the next. Each hides some of the other's wait for
  /// memory.
  void exchange(T* state, T* tile, Move leaving, Vec<T> scale, Move entering) const {
    if (state == tile) entering.entries = 0;
    // The processor cannot foresee these addresses, so they are fetched ahead.
    constexpr std::size_t kAhead = 2048 / (kEntry<T> * sizeof(T));
    const std::size_t to = kEntry<T> * leaving.origin;
    const std::size_t from = kEntry<T> * entering.origin;
    const std::size_t count = std::max(leaving.entries, entering.entries);
    for (std::size_t i = 0, at = 0, fetched = 0, ahead = from; i < count;
         at ^= steps_[std::countr_zero(++i)], tile += kEntry<T>) {
      for (; fetched < std::min(entering.entries, i + kAhead); ahead ^= steps_[std::countr_zero(++fetched)]) {
        hwy::Prefetch(state + ahead);
        hwy::Prefetch(state + ahead + kLanes<T>);
      }
      if (i < leaving.entries)
        store_entry<T>({load(tile) * scale, load(tile + kLanes<T>) * scale}, state + (to ^ at));
      if (i < entering.entries) store_entry(load_entry(state + (from ^ at)), tile);
    }
  }

 private:
  std::array<std::size_t, kMaxTileBits + 1> steps_{};
};

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
