// An element is 1, 2 or 4 doubles whatever the processor's vectors hold, so these are the compiler's own
// vectors of a fixed size.

#if defined(QNAG_SUBSPACE_DOUBLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_SUBSPACE_DOUBLES_INL_H
#undef QNAG_SUBSPACE_DOUBLES_INL_H
#else
#define QNAG_SUBSPACE_DOUBLES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "qnag/methods/subspace/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::subspace::HWY_NAMESPACE {

using Double2 = double __attribute__((vector_size(16)));
using Double4 = double __attribute__((vector_size(32)));
using Double8 = double __attribute__((vector_size(64)));

template <std::size_t kCount>
struct VectorOf {
  using Type = double;
};
template <>
struct VectorOf<2> {
  using Type = Double2;
};
template <>
struct VectorOf<4> {
  using Type = Double4;
};
template <>
struct VectorOf<8> {
  using Type = Double8;
};

template <std::size_t kCount>
struct Doubles {
  using Type = typename VectorOf<kCount>::Type;

  static HWY_INLINE Type load(const double* from) {
    Type value;
    std::memcpy(&value, from, sizeof(value));
    return value;
  }
  static HWY_INLINE void store(Type value, double* to) { std::memcpy(to, &value, sizeof(value)); }

  /// Takes lane i from lane i ^ kFlip.
  template <std::size_t kFlip>
  static HWY_INLINE Type flipped(Type value) {
    return flipped<kFlip>(value, std::make_index_sequence<kCount>());
  }
  template <std::size_t kFlip, std::size_t... kLane>
  static HWY_INLINE Type flipped(Type value, std::index_sequence<kLane...> /*lanes*/) {
    return __builtin_shufflevector(value, value, (kLane ^ kFlip)...);
  }

  static constexpr auto kSigns = [] {
    std::array<std::array<double, kCount>, 4> rows{};
    for (std::size_t i = 0; i < rows.size() * kCount; ++i)
      rows[i / kCount][i % kCount] = parity((i / kCount) & (i % kCount)) ? -1 : 1;
    return rows;
  }();

  /// 1 in the lanes where i & check is even, and -1 in the others.
  static HWY_INLINE Type signs(std::size_t check) { return load(kSigns[check].data()); }
};

template <std::size_t kCount>
using Of = typename Doubles<kCount>::Type;

/// The widest that is worth using. It holds whole elements.
constexpr std::size_t kWide = std::clamp<std::size_t>(HWY_MAX_BYTES / sizeof(double), 4, 8);

/// The sum of the lanes, each negated where its number and `check` is odd.
template <std::size_t kCount>
HWY_INLINE double signed_sum(Of<kCount> lanes, std::size_t check) {
  lanes *= Doubles<kCount>::signs(check);
  double sum = 0;
  for (std::size_t i = 0; i < kCount; ++i) sum += lanes[i];
  return sum;
}

}  // namespace qnag::subspace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
