// A move on pairs of elements.

#if defined(QNAG_SUBSPACE_TURNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_SUBSPACE_TURNS_INL_H
#undef QNAG_SUBSPACE_TURNS_INL_H
#else
#define QNAG_SUBSPACE_TURNS_INL_H
#endif

#include "qnag/methods/subspace/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::subspace::HWY_NAMESPACE {

enum class Direction : std::uint8_t { one, minus_i, any };

template <bool kComplex, Direction kDirection, bool kBackward>
class Turning {
 public:
  /// Going backward, the sine is negated, and it returns the gradient by the angle.
  static double run(const Turn& turn, HalfAngle half, std::size_t columns, double* state) {
    const Angle angle{half.cos, half.sin, turn.direction};
    const std::size_t stride = columns * kElement;
    const bool keeps_columns = !turn.columns->signs[0].empty() && stride >= kWide;
    return keeps_columns ? whole_rows(turn, angle, stride, state) : listed(turn, angle, stride, state);
  }

 private:
  struct Angle {
    double cos;
    double sin;
    std::complex<double> direction;
  };

  static constexpr bool kImaginary = kDirection == Direction::minus_i;
  static constexpr std::size_t kElement = (kComplex ? 2 : 1) * (kBackward ? 2 : 1);

  // The gradient is Im <lambda|P|psi>: a signed sum of the products of u's lanes with these lanes of v.
  static constexpr std::size_t kPartner = !kComplex ? 1 : kImaginary ? 3 : 2;

  template <std::size_t kCount>
  static HWY_INLINE double slope_of(Of<kCount> products) {
    if constexpr (kBackward) return (kImaginary ? -1 : 1) * signed_sum<kCount>(products, kPartner);
    return 0;
  }

  template <std::size_t kCount>
  static HWY_INLINE Of<kCount> sines(double sin) {
    if constexpr (kImaginary) {
      return sin * Doubles<kCount>::signs(1);
    } else {
      return sin - Of<kCount>{};
    }
  }

  // As `Move` says. Returns the products.
  template <std::size_t kCount>
  static HWY_INLINE Of<kCount> turn_pair(double* at_u, double* at_v, const Angle& angle, Of<kCount> sin) {
    using Lanes = Doubles<kCount>;
    const Of<kCount> u = Lanes::load(at_u);
    const double cos = angle.cos;
    Of<kCount> v = Lanes::load(at_v);
    if constexpr (kDirection == Direction::any) {
      const double re = angle.direction.real();
      const Of<kCount> im = angle.direction.imag() * Lanes::signs(1);
      Lanes::store(cos * v + sin * (re * u - im * Lanes::template flipped<1>(u)), at_v);
      v = re * v + im * Lanes::template flipped<1>(v);
      Lanes::store(cos * u - sin * v, at_u);
    } else if constexpr (kImaginary) {
      Lanes::store(cos * u + sin * Lanes::template flipped<1>(v), at_u);
      Lanes::store(cos * v + sin * Lanes::template flipped<1>(u), at_v);
    } else {
      Lanes::store(cos * u - sin * v, at_u);
      Lanes::store(cos * v + sin * u, at_v);
    }
    if constexpr (kBackward) {
      return u * Lanes::template flipped<kPartner>(v);
    } else {
      return u;
    }
  }

  static HWY_NOINLINE double whole_rows(const Turn& turn, Angle angle, std::size_t stride, double* state) {
    const double* const signs = turn.columns->signs[kBackward ? 1 : 0].data();
    Of<kWide> total{};
    Of<kElement> rest_total{};
    for (const Pair& row : turn.rows) {
      const double sign = row.is_negated ? -1 : 1;
      double* const u = state + row.first * stride;
      double* const v = state + row.second * stride;
      Of<kWide> products{};
      std::size_t at = 0;
      for (const Of<kWide> sin = sines<kWide>(sign * angle.sin); at + kWide <= stride; at += kWide) {
        const Of<kWide> own = Doubles<kWide>::load(signs + at);
        products += own * turn_pair<kWide>(u + at, v + at, angle, own * sin);
      }
      total += sign * products;
      for (; at < stride; at += kElement) {
        const double own = sign * signs[at];
        rest_total += own * turn_pair<kElement>(u + at, v + at, angle, sines<kElement>(own * angle.sin));
      }
    }
    return slope_of<kWide>(total) + slope_of<kElement>(rest_total);
  }

  // Several pairs of rows share each look at the list of columns.
  template <std::size_t kRows>
  static HWY_INLINE Of<kElement> listed_rows(const Pair* rows, const ColumnPairs& columns, Angle angle,
                                             std::size_t stride, double* state) {
    double* u[kRows];
    double* v[kRows];
    Of<kElement> sin[kRows];
    Of<kElement> products[kRows] = {};
    for (std::size_t r = 0; r < kRows; ++r) {
      u[r] = state + rows[r].first * stride;
      v[r] = state + rows[r].second * stride;
      sin[r] = sines<kElement>(kSigns[rows[r].is_negated ? 1 : 0] * angle.sin);
    }
    const ColumnPairs::Entry* column = columns.entries.data();
    for (const ColumnPairs::Entry* const end : {column + columns.positive, column + columns.entries.size()}) {
      for (; column < end; ++column) {
        const std::size_t first = column->first * kElement;
        const std::size_t second = column->second * kElement;
        for (std::size_t r = 0; r < kRows; ++r)
          products[r] += turn_pair<kElement>(u[r] + first, v[r] + second, angle, sin[r]);
      }
      for (std::size_t r = 0; r < kRows; ++r) {  // twice, so the first half is left as it was
        sin[r] = -sin[r];
        products[r] = -products[r];
      }
    }
    Of<kElement> total{};
    for (std::size_t r = 0; r < kRows; ++r) total += kSigns[rows[r].is_negated ? 1 : 0] * products[r];
    return total;
  }

  static HWY_NOINLINE double listed(const Turn& turn, Angle angle, std::size_t stride, double* state) {
    constexpr std::size_t kTogether = 4;
    Of<kElement> total{};
    const Pair* row = turn.rows.data();
    const Pair* const end = row + turn.rows.size();
    for (; row + kTogether <= end; row += kTogether)
      total += listed_rows<kTogether>(row, *turn.columns, angle, stride, state);
    for (; row < end; ++row) total += listed_rows<1>(row, *turn.columns, angle, stride, state);
    return slope_of<kElement>(total);
  }

  static constexpr double kSigns[] = {1, -1};
};

}  // namespace qnag::subspace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
