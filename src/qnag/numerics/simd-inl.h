// Vectors of real and complex numbers, for every kernel.

#if defined(QNAG_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_SIMD_INL_H
#undef QNAG_SIMD_INL_H
#else
#define QNAG_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <type_traits>

#include "qnag/base/bits.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr std::size_t kLanes = hn::MaxLanes(Tag<T>());
/// Scalars in an entry: a vector of real parts, then one of imaginary parts.
template <class T>
constexpr std::size_t kEntry = 2 * kLanes<T>;

template <class T>
HWY_INLINE Vec<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vec<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}
template <class T>
HWY_INLINE void add_to(T* sum, Vec<T> value) {
  store(load(sum) + value, sum);
}
template <class T>
HWY_INLINE Vec<T> splat(double value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}
template <class T>
HWY_INLINE double lane_sum(Vec<T> value) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), value));
}

template <class T>
HWY_INLINE Vec<T> negated_if(bool is_negated, Vec<T> value) {
  static constexpr T kSigns[] = {1, -1};
  return value * splat<T>(kSigns[is_negated ? 1 : 0]);
}

/// Callers deal in doubles at either precision.
template <class T>
HWY_INLINE Vec<T> load_doubles(const double* from) {
  if constexpr (std::is_same_v<T, double>) {
    return load(from);
  } else {
    T narrowed[kLanes<T>];
    for (std::size_t lane = 0; lane < kLanes<T>; ++lane) narrowed[lane] = static_cast<T>(from[lane]);
    return load(narrowed);
  }
}
template <class T>
HWY_INLINE void add_to_doubles(double* sums, Vec<T> value) {
  if constexpr (std::is_same_v<T, double>) {
    add_to(sums, value);
  } else {
    T lanes[kLanes<T>];
    store(value, lanes);
    for (std::size_t lane = 0; lane < kLanes<T>; ++lane) sums[lane] += lanes[lane];
  }
}

template <class T>
struct Complex {
  Vec<T> re;
  Vec<T> im;
};
template <class T>
HWY_INLINE Complex<T> load_entry(const T* entry) {
  return {load(entry), load(entry + kLanes<T>)};
}
template <class T>
HWY_INLINE void store_entry(const Complex<T>& value, T* entry) {
  store(value.re, entry);
  store(value.im, entry + kLanes<T>);
}
template <class T>
HWY_INLINE Complex<T> times(const Complex<T>& a, const Complex<T>& b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}
/// a conj(b)
template <class T>
HWY_INLINE Complex<T> times_conjugate(const Complex<T>& a, const Complex<T>& b) {
  return {hn::MulAdd(a.im, b.im, a.re * b.re), hn::NegMulAdd(a.re, b.im, a.im * b.re)};
}

/// Row 2 check + odd holds (-1)^(parity(i & check) ^ odd) for each i below `kWidth`.
template <class T, std::size_t kWidth>
alignas(64) inline constexpr auto kSignRows = [] {
  std::array<T, 2 * kWidth * kWidth> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t row = i / kWidth;
    rows[i] = parity((i % kWidth) & (row / 2)) != (row % 2 == 1) ? -1 : 1;
  }
  return rows;
}();

template <class T>
HWY_INLINE Vec<T> lane_signs(std::size_t check, bool odd) {
  return load(kSignRows<T, kLanes<T>>.data() + (2 * check + (odd ? 1 : 0)) * kLanes<T>);
}

/// Takes lane i from lane i ^ flip.
template <class T>
class LaneFlip {
 public:
  LaneFlip() = default;
  HWY_INLINE explicit LaneFlip(std::size_t flip) {
    const hn::RebindToSigned<Tag<T>> numbers;
    sources_ = hn::IndicesFromVec(
        Tag<T>(), hn::Xor(hn::Iota(numbers, 0), hn::Set(numbers, static_cast<hwy::MakeSigned<T>>(flip))));
  }
  HWY_INLINE Vec<T> operator()(Vec<T> value) const { return hn::TableLookupLanes(value, sources_); }

 private:
  decltype(hn::IndicesFromVec(Tag<T>(), hn::Zero(hn::RebindToSigned<Tag<T>>()))) sources_;
};

constexpr int kVectorRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
