// A square of vectors, transposed in registers.

#if defined(QNAG_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_TRANSPOSE_INL_H
#undef QNAG_TRANSPOSE_INL_H
#else
#define QNAG_TRANSPOSE_INL_H
#endif

#include <utility>

#include "qnag/numerics/simd-inl.h"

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
    a = hn::IfThenElse(is_set, LaneFlip<T>(kBit)(b), old_a);
    b = hn::IfThenElse(is_set, b, LaneFlip<T>(kBit)(old_a));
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

/// Lane i of the result is the sum of the lanes of vector i. It uses the square up.
template <class T, std::size_t kBit = 1>
HWY_INLINE Vec<T> sum_each(Vec<T>* square) {
  if constexpr (kBit < kLanes<T>) {
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kLanes<T>; i += 2 * kBit) {
      exchange_lane_bit<T, kBit>(square[i], square[i + kBit]);
      square[i] += square[i + kBit];
    }
    return sum_each<T, 2 * kBit>(square);
  }
  return square[0];
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
