// The angle table: cosine, sine and tangent of half of each angle.

#if defined(QNAG_ANGLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_ANGLES_INL_H
#undef QNAG_ANGLES_INL_H
#else
#define QNAG_ANGLES_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <numbers>

#include "qnag/engine/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// 1 - x / (p + 1)(p + 2) + ...: the Taylor series in x = r^2 of cos r (p = 0) or of sin r / r (p = 1).
/// Nine terms leave less than 1e-17 for |r| <= pi / 4.
template <int kPower>
HWY_INLINE Vec<double> taylor_series(Vec<double> x) {
  constexpr auto kTerms = [] {
    std::array<double, 9> terms{1};
    for (int n = 1; n < 9; ++n) terms[n] = -terms[n - 1] / ((2 * n + kPower - 1) * (2 * n + kPower));
    return terms;
  }();
  const auto x2 = x * x;  // two short chains instead of one long one
  auto even = splat<double>(kTerms[8]);
  auto odd = splat<double>(kTerms[7]);
  for (const int n : {6, 4, 2, 0}) even = hn::MulAdd(even, x2, splat<double>(kTerms[n]));
  for (const int n : {5, 3, 1}) odd = hn::MulAdd(odd, x2, splat<double>(kTerms[n]));
  return hn::MulAdd(odd, x, even);
}

HWY_NOINLINE inline Complex<double> cos_sin_by_lane(Vec<double> angle) {
  double cosines[kLanes<double>];
  double sines[kLanes<double>];
  store(angle, sines);
  for (std::size_t lane = 0; lane < kLanes<double>; ++lane) {
    cosines[lane] = std::cos(sines[lane]);
    sines[lane] = std::sin(sines[lane]);
  }
  return {load(cosines), load(sines)};
}

/// exp(i angle), from one reduction angle = q pi / 2 + r.
HWY_INLINE Complex<double> cos_sin(Vec<double> angle) {
  const Tag<double> d;
  const hn::RebindToUnsigned<Tag<double>> bits;
  if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Abs(angle) < splat<double>(1e6)))) return cos_sin_by_lane(angle);
  // Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
  const auto shifted = hn::MulAdd(angle, splat<double>(2 / std::numbers::pi), splat<double>(0x1.8p52));
  const auto q = shifted - splat<double>(0x1.8p52);
  // pi / 2 in two parts, the first so short that its product with q is exact.
  auto r = hn::NegMulAdd(q, splat<double>(0x1.921fb544p0), angle);
  r = hn::NegMulAdd(q, splat<double>(0x1.0b4611a626331p-34), r);
  const auto cos = taylor_series<0>(r * r);
  const auto sin = taylor_series<1>(r * r) * r;

  const auto quadrant = hn::BitCast(bits, shifted);
  const auto one = hn::Set(bits, 1);
  const auto swapped = hn::RebindMask(d, hn::TestBit(quadrant, one));
  const auto sin_sign = hn::And(hn::BitCast(d, hn::ShiftLeft<62>(quadrant)), hn::SignBit(d));
  const auto cos_sign = hn::And(hn::BitCast(d, hn::ShiftLeft<62>(quadrant + one)), hn::SignBit(d));
  return {hn::Xor(hn::IfThenElse(swapped, sin, cos), cos_sign),
          hn::Xor(hn::IfThenElse(swapped, cos, sin), sin_sign)};
}

/// The three columns for a vector of doubles, each `kLanes<T>` after the last.
template <class T>
HWY_INLINE void store_half_angle(Vec<double> angle, T* entry) {
  // A cosine below the rounding error is raised to it, which keeps the tangent finite.
  const auto least = splat<double>(std::is_same_v<T, double> ? 1e-17 : 1e-8);
  const Complex<double> half = cos_sin(angle * splat<double>(0.5));
  const auto cos = hn::IfThenElse(hn::Abs(half.re) < least, least, half.re);
  const Vec<double> columns[] = {cos, half.im, half.im / cos};
  for (std::size_t column = 0; column < kVectorsPerAngle; ++column) {
    if constexpr (std::is_same_v<T, double>) {
      store(columns[column], entry + column * kLanes<T>);
    } else {
      const hn::Rebind<T, Tag<double>> narrow;
      hn::StoreU(hn::DemoteTo(narrow, columns[column]), narrow, entry + column * kLanes<T>);
    }
  }
}

template <class T>
void set_angles(std::span<const double> angles, void* angle_table) {
  T* entry = static_cast<T*>(angle_table);
  for (std::size_t first = 0; first < angles.size(); first += kLanes<double>) {
    const std::size_t count = std::min(kLanes<double>, angles.size() - first);
    double padded[kLanes<double>] = {};
    std::copy_n(&angles[first], count, padded);
    T columns[kVectorsPerAngle * kLanes<T>];
    store_half_angle(load(padded), columns);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t column = 0; column < kVectorsPerAngle; ++column, entry += kLanes<T>) {
        store(splat<T>(columns[column * kLanes<T> + i]), entry);
      }
    }
  }
}

template <class T>
HWY_INLINE void set_row_angles(const LaneRows& rows) {
  const RowAngles::Term* const terms = rows.row_angles->terms.data();
  std::uint32_t first = 0;
  for (const RowAngles::Angle& angle : rows.row_angles->angles) {
    for (std::size_t lane = 0; lane < kLanes<T>; lane += kLanes<double>) {
      auto sum = splat<double>(rows.base_angles[angle.index]);
      for (std::uint32_t t = first; t < angle.end; ++t) {
        sum = hn::MulAdd(splat<double>(terms[t].weight), load(rows.sources + terms[t].source + lane), sum);
      }
      store_half_angle(sum,
                       static_cast<T*>(rows.angle_table) + angle.index * kVectorsPerAngle * kLanes<T> + lane);
    }
    first = angle.end;
  }
}

/// The transpose of `set_row_angles`.
template <class T>
HWY_INLINE void drain_row_gradients(const LaneRows& rows, T* gradients) {
  const RowAngles::Term* term = rows.row_angles->terms.data();
  const RowAngles::Term* const terms = term;
  double* sums = rows.angle_gradients;
  for (const RowAngles::Angle& angle : rows.row_angles->angles) {
    const auto gradient = load(gradients + angle.index * kLanes<T>);
    store(splat<T>(0), gradients + angle.index * kLanes<T>);
    add_to_doubles<T>(sums, gradient);
    sums += kLanes<T>;
    for (; term < terms + angle.end; ++term) {
      add_to_doubles<T>(rows.source_gradients + term->source, gradient * splat<T>(term->weight));
    }
  }
}

template <class T>
void drain_gradients(const Scratch& scratch, std::size_t first, std::span<double> sums) {
  T* gradient = static_cast<T*>(scratch.gradients) + first * kLanes<T>;
  for (double& sum : sums) {
    sum += lane_sum<T>(load(gradient));
    store(splat<T>(0), gradient);
    gradient += kLanes<T>;
  }
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
