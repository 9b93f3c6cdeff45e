// Moves tiles between a state and the scratch. In the state, lanes run across the lowest index bits; in a
// tile they run across spectators, so that no stage ever shuffles. Each move transposes squares of vectors.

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

/// Exchanges bit `kBit` of the lane number with the choice between `a` and `b`.
template <class T, std::size_t kBit>
HWY_INLINE void exchange_lane_bit(Vec<T>& a, Vec<T>& b) {
#if HWY_TARGET != HWY_SCALAR
  const Tag<T> d;
  const auto old_a = a;
  if constexpr (2 * kBit == kLanes<T>) {
    a = hn::ConcatLowerLower(d, b, old_a);
    b = hn::ConcatUpperUpper(d, b, old_a);
  } else if constexpr (kBit * sizeof(T) == 8) {
    const hn::Repartition<double, Tag<T>> pairs;
    a = hn::BitCast(d, hn::InterleaveLower(pairs, hn::BitCast(pairs, old_a), hn::BitCast(pairs, b)));
    b = hn::BitCast(d, hn::InterleaveUpper(pairs, hn::BitCast(pairs, old_a), hn::BitCast(pairs, b)));
  } else if constexpr (kBit == 1) {
    a = hn::OddEven(hn::DupEven(b), old_a);
    b = hn::OddEven(b, hn::DupOdd(old_a));
  } else {
    const auto is_set = lane_signs<T>(kBit, false) < splat<T>(0);
    a = hn::IfThenElse(is_set, flip_lanes<T>(b, kBit), old_a);
    b = hn::IfThenElse(is_set, b, flip_lanes<T>(old_a, kBit));
  }
#else
  std::swap(a, b);  // never reached: one lane has no bit
#endif
}

template <class T, std::size_t kBit = 1>
HWY_INLINE void transpose(Vec<T>* square) {
  if constexpr (kBit < kLanes<T>) {
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kLanes<T>; ++i) {
      if ((i & kBit) == 0) exchange_lane_bit<T, kBit>(square[i], square[i | kBit]);
    }
    transpose<T, 2 * kBit>(square);
  }
}

/// Where the amplitudes of a pass's tiles lie in the state.
template <class T>
class TilePlaces {
 public:
  explicit TilePlaces(const Pass& pass) : narrow_(pass.narrow) {
    if (narrow_) return;
    // An index with no lane bit set, times two, is the offset of its entry.
    for (std::size_t lane = 0; lane < kLanes<T>; ++lane)
      lanes_[lane] = 2 * combine(pass.lane_directions, lane);
    for (int i = 0; i + kLaneBits < pass.bits_after; ++i) {
      steps_[i] = 2 * combine(pass.directions, low_bits(i + 1) << kLaneBits);
    }
  }

  void gather(const T* state, Mask origin, int bits, T* tile) const {
    if (narrow_) {
      for (std::size_t i = 0; i < bit(bits); ++i) {
        const T* const amplitude = state + offset_of(i);
        store_entry<T>({splat<T>(amplitude[0]), splat<T>(amplitude[kLanes<T>])}, tile + i * kEntry<T>);
      }
      return;
    }
    // The processor cannot foresee these addresses, so they are fetched some squares ahead.
    constexpr std::size_t kAhead = 32 / kLanes<T>;
    const std::size_t squares = bit(bits - kLaneBits);
    std::size_t at = 2 * origin;
    std::size_t ahead = at;
    for (std::size_t i = 0, fetched = 0; i < squares; at ^= steps_[std::countr_zero(++i)]) {
      for (; fetched < std::min(squares, i + kAhead); ahead ^= steps_[std::countr_zero(++fetched)]) {
        for (const std::size_t lane : lanes_) hwy::Prefetch(state + (ahead ^ lane));
      }
      for (const std::size_t part : {std::size_t{0}, kLanes<T>}) {
        Vec<T> square[kLanes<T>];
        HWY_UNROLL(16)
        for (std::size_t k = 0; k < kLanes<T>; ++k) square[k] = load(state + (at ^ lanes_[k]) + part);
        transpose<T>(square);
        HWY_UNROLL(16)
        for (std::size_t k = 0; k < kLanes<T>; ++k) store(square[k], tile + k * kEntry<T> + part);
      }
      tile += kLanes<T> * kEntry<T>;
    }
  }

  void scatter(const T* tile, Vec<T> scale, Mask origin, int bits, T* state) const {
    if (narrow_) {
      for (std::size_t i = 0; i < bit(bits); ++i) {
        state[offset_of(i)] = tile[i * kEntry<T>] * hn::GetLane(scale);
        state[offset_of(i) + kLanes<T>] = tile[i * kEntry<T> + kLanes<T>] * hn::GetLane(scale);
      }
      return;
    }
    std::size_t at = 2 * origin;
    for (std::size_t i = 0; i < bit(bits - kLaneBits); at ^= steps_[std::countr_zero(++i)]) {
      for (const std::size_t part : {std::size_t{0}, kLanes<T>}) {
        Vec<T> square[kLanes<T>];
        HWY_UNROLL(16)
        for (std::size_t k = 0; k < kLanes<T>; ++k) square[k] = load(tile + k * kEntry<T> + part) * scale;
        transpose<T>(square);
        HWY_UNROLL(16)
        for (std::size_t k = 0; k < kLanes<T>; ++k) store(square[k], state + (at ^ lanes_[k]) + part);
      }
      tile += kLanes<T> * kEntry<T>;
    }
  }

 private:
  static constexpr int kLaneBits = std::countr_zero(kLanes<T>);
  static std::size_t offset_of(std::size_t index) {
    return index / kLanes<T> * kEntry<T> + index % kLanes<T>;
  }

  bool narrow_;
  std::array<std::size_t, kLanes<T>> lanes_{};
  std::array<std::size_t, kMostTileBits + 1> steps_{};
};

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
