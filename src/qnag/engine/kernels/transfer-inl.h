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

#include "qnag/engine/kernels/simd-inl.h"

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

  void gather(const T* state, Mask origin, int bits, T* tile) const {
    if (state == tile) return;
    // The processor cannot foresee these addresses, so they are fetched ahead.
    constexpr std::size_t kAhead = 2048 / (kEntry<T> * sizeof(T));
    std::size_t at = kEntry<T> * origin;
    std::size_t ahead = at;
    for (std::size_t i = 0, fetched = 0; i < bit(bits); at ^= steps_[std::countr_zero(++i)]) {
      for (; fetched < std::min(bit(bits), i + kAhead); ahead ^= steps_[std::countr_zero(++fetched)]) {
        hwy::Prefetch(state + ahead);
        hwy::Prefetch(state + ahead + kLanes<T>);
      }
      store_entry(load_entry(state + at), tile + i * kEntry<T>);
    }
  }

  void scatter(const T* tile, Vec<T> scale, Mask origin, int bits, T* state) const {
    std::size_t at = kEntry<T> * origin;
    for (std::size_t i = 0; i < bit(bits); at ^= steps_[std::countr_zero(++i)]) {
      const Complex<T> entry = load_entry(tile + i * kEntry<T>);
      store_entry<T>({entry.re * scale, entry.im * scale}, state + at);
    }
  }

 private:
  std::array<std::size_t, kMostTileBits + 1> steps_{};
};

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
