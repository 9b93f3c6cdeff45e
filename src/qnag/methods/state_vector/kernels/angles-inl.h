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

#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// Angles go through this many vectors at a time. One alone would leave the processor waiting on its chain.
constexpr std::size_t kTogether = 4;
using Angles = Vec<double>[kTogether];

/// 1 - r^2 / (p + 1)(p + 2) + ...: the Taylor series of cos r (p = 0) or of sin r / r (p = 1), to within
/// 6e-17 for |r| <= pi / 4.
template <int kPower>
HWY_INLINE void taylor_series(const Angles& r, Angles& sums) {
  constexpr int kCount = 9 - kPower;
  constexpr auto kTerms = [] {
    std::array<double, kCount> terms{1};
    for (int n = 1; n < kCount; ++n) terms[n] = -terms[n - 1] / ((2 * n + kPower - 1) * (2 * n + kPower));
    return terms;
  }();
  for (Vec<double>& sum : sums) sum = splat<double>(kTerms.back());
  for (int n = kCount - 2; n >= 0; --n) {
    for (std::size_t i = 0; i < kTogether; ++i)
      sums[i] = hn::MulAdd(sums[i], r[i] * r[i], splat<double>(kTerms[n]));
  }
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

/// exp(i (q pi / 2 + r)) from cos r, sin r, and q in the low bits of `quadrant`.
HWY_INLINE Complex<double> in_quadrant(Vec<double> cos, Vec<double> sin, Vec<double> quadrant) {
  const Tag<double> d;
  const hn::RebindToUnsigned<Tag<double>> bits;
  const auto q = hn::BitCast(bits, quadrant);
  const auto one = hn::Set(bits, 1);
  const auto swapped = hn::RebindMask(d, hn::TestBit(q, one));
  const auto sin_sign = hn::And(hn::BitCast(d, hn::ShiftLeft<62>(q)), hn::SignBit(d));
  const auto cos_sign = hn::And(hn::BitCast(d, hn::ShiftLeft<62>(q + one)), hn::SignBit(d));
  return {hn::Xor(hn::IfThenElse(swapped, sin, cos), cos_sign),
          hn::Xor(hn::IfThenElse(swapped, cos, sin), sin_sign)};
}

/// The three columns for a vector of doubles, each `kLanes<T>` after the last.
template <class T>
HWY_INLINE void store_columns(const Complex<double>& half, T* entry) {
  // Adding a cosine below the rounding error keeps it from being 0, and so the tangent finite.
  const auto cos =
      half.re + hn::CopySignToAbs(splat<double>(std::is_same_v<T, double> ? 1e-17 : 1e-8), half.re);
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
HWY_INLINE void store_half_angles(const Angles& angles, T* const* entries) {
  // angle / 2 = q pi / 2 + r. Adding 1.5 * 2^52 rounds q to a whole number and leaves it in the low bits.
  // pi / 2 comes in two parts, the first so short that its product with q is exact.
  Angles quadrants;
  Angles r;
  for (std::size_t i = 0; i < kTogether; ++i) {
    quadrants[i] = hn::MulAdd(angles[i], splat<double>(1 / std::numbers::pi), splat<double>(0x1.8p52));
    const auto q = quadrants[i] - splat<double>(0x1.8p52);
    r[i] = hn::NegMulAdd(q, splat<double>(0x1.921fb544p0), angles[i] * splat<double>(0.5));
    r[i] = hn::NegMulAdd(q, splat<double>(0x1.0b4611a626331p-34), r[i]);
  }
  Angles cosines;
  Angles sines;
  taylor_series<0>(r, cosines);
  taylor_series<1>(r, sines);
  for (std::size_t i = 0; i < kTogether; ++i) {
    Complex<double> half = in_quadrant(cosines[i], sines[i] * r[i], quadrants[i]);
    const auto is_moderate = hn::Abs(angles[i]) < splat<double>(2e6);
    if (HWY_UNLIKELY(!hn::AllTrue(Tag<double>(), is_moderate))) {
      const Complex<double> slow = cos_sin_by_lane(angles[i] * splat<double>(0.5));
      half = {hn::IfThenElse(is_moderate, half.re, slow.re), hn::IfThenElse(is_moderate, half.im, slow.im)};
    }
    store_columns(half, entries[i]);
  }
}

template <class T>
void set_angles(std::span<const double> angles, void* angle_table) {
  constexpr std::size_t kStep = kTogether * kLanes<double>;
  T* entry = static_cast<T*>(angle_table);
  for (std::size_t first = 0; first < angles.size(); first += kStep) {
    const std::size_t count = std::min(kStep, angles.size() - first);
    double padded[kStep] = {};
    std::copy_n(&angles[first], count, padded);
    T columns[kTogether][kVectorsPerAngle * kLanes<T>];
    Angles vectors;
    T* entries[kTogether];
    for (std::size_t i = 0; i < kTogether; ++i) {
      vectors[i] = load(padded + i * kLanes<double>);
      entries[i] = columns[i];
    }
    store_half_angles(vectors, entries);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t column = 0; column < kVectorsPerAngle; ++column, entry += kLanes<T>) {
        store(splat<T>(columns[i / kLanes<double>][column * kLanes<T> + i % kLanes<double>]), entry);
      }
    }
  }
}

template <class T>
HWY_INLINE void set_row_angles(const LaneRows& rows) {
  const std::span<const RowAngles::Angle> angles = rows.row_angles->angles;
  const RowAngles::Term* const terms = rows.row_angles->terms.data();
  for (std::size_t lane = 0; lane < kLanes<T>; lane += kLanes<double>) {
    for (std::size_t first = 0; first < angles.size(); first += kTogether) {
      Angles sums;
      T* entries[kTogether];
      for (std::size_t i = 0; i < kTogether; ++i) {
        const std::size_t at = std::min(first + i, angles.size() - 1);  // the last one fills the spare places
        const RowAngles::Term* term = terms + (at == 0 ? 0 : angles[at - 1].end);
        sums[i] = splat<double>(rows.base_angles[angles[at].index]);
        do {
          sums[i] =
              hn::MulAdd(splat<double>(term->weight), load(rows.sources + term->source + lane), sums[i]);
        } while (++term < terms + angles[at].end);
        entries[i] =
            static_cast<T*>(rows.angle_table) + angles[at].index * kVectorsPerAngle * kLanes<T> + lane;
      }
      store_half_angles(sums, entries);
    }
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
