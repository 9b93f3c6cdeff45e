// Phases on a range of rows. An element's factor is its row's, times one for each group of terms by column,
// which is conjugated where the group's sign on that row is -1.

#if defined(QNAG_SUBSPACE_PHASES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_SUBSPACE_PHASES_INL_H
#undef QNAG_SUBSPACE_PHASES_INL_H
#else
#define QNAG_SUBSPACE_PHASES_INL_H
#endif

#include "qnag/base/memory.h"
#include "qnag/methods/subspace/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::subspace::HWY_NAMESPACE {

template <bool kBackward>
class Phasing {
 public:
  Phasing(const Phases& phases, const HalfAngle* angles, std::size_t columns)
      : phases_(phases),
        groups_(phases.terms->by_column),
        angles_(angles),
        columns_(columns),
        stride_(columns * kElement) {
    thread_local Buffer scratch;
    const std::size_t bytes =
        3 * (std::max(kRowsAtOnce, columns) + groups_.size() * stride_) * sizeof(double);
    if (scratch.bytes() < bytes) scratch = Buffer(bytes);
    memory_ = scratch.as<double>();
    const Line plain = spare_line();
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      multiply_out(groups_[g].terms, 0, columns, plain);
      const Line spread = group_line(g);
      for (std::size_t i = 0; i < stride_; ++i) {
        spread.re[i] = plain.re[i / kElement];
        spread.im[i] = i % 2 == 0 ? -plain.im[i / kElement] : plain.im[i / kElement];
        spread.weights[i] = 0;
      }
    }
  }

  /// Going backward, it writes a slope for each term, and returns the place after them.
  HWY_NOINLINE double* run(double* state, double* slopes) const {
    const std::vector<PhaseTerms::Term>& by_row = phases_.terms->by_row;
    const Line line = spare_line();
    const std::size_t blocks = stride_ / (kTogether * kWide) * (kTogether * kWide);
    const std::size_t whole = stride_ / kWide * kWide;
    if constexpr (kBackward) std::fill_n(slopes, by_row.size(), 0.0);
    for (std::size_t first = phases_.first_row; first < phases_.end_row; first += kRowsAtOnce) {
      const std::size_t count = std::min(kRowsAtOnce, phases_.end_row - first);
      multiply_out(by_row, first, count, line);
      for (std::size_t i = 0; i < count; ++i) {
        double* const elements = state + (first + i) * stride_;
        line.weights[i] =
            run_range<kWide, kTogether>(first + i, line.re[i], line.im[i], 0, blocks, elements) +
            run_range<kWide>(first + i, line.re[i], line.im[i], blocks, whole, elements) +
            run_range<kElement>(first + i, line.re[i], line.im[i], whole, stride_, elements);
      }
      for (std::size_t t = 0; kBackward && t < by_row.size(); ++t)
        slopes[t] += slope_of(by_row[t].signs + first, line.weights, count);
    }
    if constexpr (kBackward) {
      slopes += by_row.size();
      for (std::size_t g = 0; g < groups_.size(); ++g) {
        const double* const products = group_line(g).weights;
        for (std::size_t i = 0; i < columns_; ++i)
          line.weights[i] = products[i * kElement + 1] - products[i * kElement];
        for (const PhaseTerms::Term& term : groups_[g].terms)
          *slopes++ = slope_of(term.signs, line.weights, columns_);
      }
    }
    return slopes;
  }

 private:
  static constexpr std::size_t kElement = kBackward ? 4 : 2;
  static constexpr std::size_t kRowsAtOnce = 256;
  static constexpr std::size_t kTogether = 4;  // vectors, whose chains of products overlap

  // Factors, and the sums of Im(conj(lambda) psi) over the elements that take each. A group's line is spread
  // over the doubles of a row, with the imaginary part negated beside each real part of an amplitude.
  struct Line {
    double* HWY_RESTRICT re;
    double* HWY_RESTRICT im;
    double* HWY_RESTRICT weights;
  };

  [[nodiscard]] HWY_INLINE Line group_line(std::size_t group) const {
    double* const first = memory_ + 3 * group * stride_;
    return {first, first + stride_, first + 2 * stride_};
  }
  [[nodiscard]] Line spare_line() const {
    double* const first = memory_ + 3 * groups_.size() * stride_;
    const std::size_t size = std::max(kRowsAtOnce, columns_);
    return {first, first + size, first + 2 * size};
  }

  HWY_INLINE void multiply_out(const std::vector<PhaseTerms::Term>& terms, std::size_t first,
                               std::size_t count, Line line) const {
    std::fill_n(line.re, count, 1.0);
    std::fill_n(line.im, count, 0.0);
    for (const PhaseTerms::Term& term : terms) {
      const double cos = angles_[term.angle].cos;
      const double sin = (kBackward ? 1 : -1) * angles_[term.angle].sin;
      const std::int8_t* HWY_RESTRICT const signs = term.signs + first;
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        const double re = line.re[i];
        line.re[i] = re * cos - line.im[i] * (sin * signs[i]);
        line.im[i] = re * (sin * signs[i]) + line.im[i] * cos;
      }
    }
  }

  // The doubles of a row from `at` to `end`. Returns the sum of their weights.
  template <std::size_t kCount, std::size_t kVectors = 1>
  HWY_INLINE double run_range(std::size_t row, double row_re, double row_im, std::size_t at, std::size_t end,
                              double* elements) const {
    using Lanes = Doubles<kCount>;
    if (at == end) return 0;
    const std::span<const PhaseTerms::ByColumn> groups = groups_;
    double* const lines = memory_;
    const std::size_t stride = stride_;
    const Of<kCount> spread_im = -row_im * Lanes::signs(1);
    Of<kCount> total{};
    for (; at < end; at += kVectors * kCount) {
      Of<kCount> amplitudes[kVectors];
      Of<kCount> weights[kVectors] = {};
      Of<kCount> re[kVectors];
      Of<kCount> im[kVectors];
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) {
        amplitudes[v] = Lanes::load(elements + at + v * kCount);
        if constexpr (kBackward) weights[v] = amplitudes[v] * Lanes::template flipped<3>(amplitudes[v]);
        total += weights[v];
        re[v] = row_re - Of<kCount>{};
        im[v] = spread_im;
      }
      for (std::size_t g = 0; g < groups.size(); ++g) {
        const double sign = groups[g].row_signs == nullptr ? 1 : groups[g].row_signs[row];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) {
          double* const line = lines + 3 * g * stride + at + v * kCount;
          const Of<kCount> own_re = Lanes::load(line);
          const Of<kCount> own_im = sign * Lanes::load(line + stride);
          const Of<kCount> old_re = re[v];
          re[v] = re[v] * own_re - im[v] * own_im;
          im[v] = old_re * own_im + im[v] * own_re;
          if constexpr (kBackward)
            Lanes::store(Lanes::load(line + 2 * stride) + sign * weights[v], line + 2 * stride);
        }
      }
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v)
        Lanes::store(re[v] * amplitudes[v] + im[v] * Lanes::template flipped<1>(amplitudes[v]),
                     elements + at + v * kCount);
    }
    return kBackward ? -signed_sum<kCount>(total, 3) / 2 : 0;  // each product is there twice
  }

  static HWY_INLINE double slope_of(const std::int8_t* signs, const double* weights, std::size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < count; ++i) sum += signs[i] * weights[i];
    return sum;
  }

  const Phases& phases_;
  const std::vector<PhaseTerms::ByColumn>& groups_;
  const HalfAngle* angles_;
  std::size_t columns_;
  std::size_t stride_;
  double* memory_;
};

}  // namespace qnag::subspace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
