#include "qnag/methods/chain/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/methods/chain/kernels.cc"
#include <hwy/foreach_target.h>

#include "qnag/numerics/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::chain::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMaxLanes = hn::MaxLanes(hn::ScalableTag<double>());

// Each takes kChunk numbers of a row at once.
template <std::size_t kChunk>
struct Rows {
  using Tag = hn::CappedTag<double, kChunk>;
  using Vec = hn::Vec<Tag>;
  static constexpr std::size_t kLanes = std::min(kChunk, kMaxLanes);
  static constexpr std::size_t kVectors = kChunk / kLanes;

  // Each source row is loaded once for kTargets rows of the result.
  template <std::size_t kTargets>
  static void add_to_targets(const Crossing& crossing, const Pair* state, std::size_t length,
                             const double* in, double* out) {
    const Tag d;
    const auto& [from, to, value] = crossing;
    const std::size_t sources = from.ending.size();
    for (std::size_t b = 0; b < to.ending.size(); b += kTargets) {
      const Complex* entries[kTargets];
      Vec re[kTargets][kVectors];
      Vec im[kTargets][kVectors];
      for (std::size_t t = 0; t < kTargets; ++t) {
        entries[t] = &state[to.settings[b + t]][value];
        for (std::size_t v = 0; v < kVectors; ++v) re[t][v] = im[t][v] = hn::Zero(d);
      }
      for (std::size_t a = 0; a < sources; ++a) {
        const double* const source = in + std::size_t{from.ending[a]} * 2 * length;
        const std::size_t setting = 2 * std::size_t{from.settings[a]};
        HWY_UNROLL(2)
        for (std::size_t v = 0; v < kVectors; ++v) {
          const Vec x = hn::LoadU(d, source + v * kLanes);
          const Vec y = hn::LoadU(d, source + length + v * kLanes);
          HWY_UNROLL(8)
          for (std::size_t t = 0; t < kTargets; ++t) {
            const Vec entry_re = hn::Set(d, entries[t][setting].real());
            const Vec entry_im = hn::Set(d, entries[t][setting].imag());
            re[t][v] = hn::NegMulAdd(entry_im, y, hn::MulAdd(entry_re, x, re[t][v]));
            im[t][v] = hn::MulAdd(entry_im, x, hn::MulAdd(entry_re, y, im[t][v]));
          }
        }
      }
      HWY_UNROLL(8)
      for (std::size_t t = 0; t < kTargets; ++t) {
        double* target = out + std::size_t{to.ending[b + t]} * 2 * length;
        for (std::size_t v = 0; v < kVectors; ++v, target += kLanes) {
          hn::StoreU(re[t][v] + hn::LoadU(d, target), d, target);
          hn::StoreU(im[t][v] + hn::LoadU(d, target + length), d, target + length);
        }
      }
    }
  }

  static void add_crossed(const Crossing& crossing, const Pair* state, std::size_t length, const double* in,
                          double* out) {
    constexpr std::size_t kMaxTargets =
        qnag::HWY_NAMESPACE::kVectorRegisters / 4 / std::max<std::size_t>(kVectors, 2);
    const std::size_t targets = crossing.to.ending.size();
    const auto add = targets >= kMaxTargets ? add_to_targets<kMaxTargets>
                     : targets >= 2         ? add_to_targets<2>
                                            : add_to_targets<1>;
    for (std::size_t at = 0; at < length; at += kChunk) {
      for (std::size_t p = 0; p < crossing.to.passing.size(); ++p)
        add(crossing, state, length, in + 2 * length * crossing.from.passing[p] + at,
            out + 2 * length * crossing.to.passing[p] + at);
    }
  }

  static void add_weights(const Crossing& crossing, std::size_t length, const double* on_from,
                          const double* on_to, Pair* weights) {
    const Tag d;
    const auto& [from, to, value] = crossing;
    for (std::size_t a = 0; a < from.ending.size(); ++a) {
      for (std::size_t b = 0; b < to.ending.size(); ++b) {
        Vec re = hn::Zero(d);
        Vec im = hn::Zero(d);
        for (std::size_t p = 0; p < to.passing.size(); ++p) {
          const double* const x = on_from + (from.passing[p] + from.ending[a]) * 2 * length;
          const double* const y = on_to + (to.passing[p] + to.ending[b]) * 2 * length;
          for (std::size_t at = 0; at < length; at += kLanes) {
            const Vec x_re = hn::LoadU(d, x + at);
            const Vec x_im = hn::LoadU(d, x + length + at);
            const Vec y_re = hn::LoadU(d, y + at);
            const Vec y_im = hn::LoadU(d, y + length + at);
            re = re + hn::MulSub(x_re, y_re, x_im * y_im);
            im = im + hn::MulAdd(x_re, y_im, x_im * y_re);
          }
        }
        weights[from.settings[a] + to.settings[b]][value] +=
            Complex(hn::GetLane(hn::SumOfLanes(d, re)), hn::GetLane(hn::SumOfLanes(d, im)));
      }
    }
  }

  static void add_rows(Complex factor, std::size_t rows, std::size_t length, const double* in, double* out) {
    const Tag d;
    const Vec re = hn::Set(d, factor.real());
    const Vec im = hn::Set(d, factor.imag());
    for (std::size_t row = 0; row < rows; ++row, in += 2 * length, out += 2 * length) {
      for (std::size_t at = 0; at < length; at += kLanes) {
        const Vec x = hn::LoadU(d, in + at);
        const Vec y = hn::LoadU(d, in + length + at);
        hn::StoreU(hn::NegMulAdd(im, y, hn::MulAdd(re, x, hn::LoadU(d, out + at))), d, out + at);
        hn::StoreU(hn::MulAdd(im, x, hn::MulAdd(re, y, hn::LoadU(d, out + length + at))), d,
                   out + length + at);
      }
    }
  }

  static void add_column_products(std::size_t rows, std::size_t length, const double* a, const double* b,
                                  double* sums) {
    const Tag d;
    for (std::size_t row = 0; row < rows; ++row, a += length, b += length) {
      for (std::size_t at = 0; at < length; at += kLanes)
        hn::StoreU(hn::MulAdd(hn::LoadU(d, a + at), hn::LoadU(d, b + at), hn::LoadU(d, sums + at)), d,
                   sums + at);
    }
  }
};

template <std::size_t kChunk>
constexpr Kernels kKernelsOf{Rows<kChunk>::add_crossed, Rows<kChunk>::add_weights, Rows<kChunk>::add_rows,
                             Rows<kChunk>::add_column_products};

const Kernels* find_kernels(std::size_t length) {
  if (length >= 2 * kMaxLanes) return &kKernelsOf<2 * kMaxLanes>;
  return length == 1   ? &kKernelsOf<1>
         : length == 2 ? &kKernelsOf<2>
         : length == 4 ? &kKernelsOf<4>
                       : &kKernelsOf<8>;
}

}  // namespace
}  // namespace qnag::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag::chain {

HWY_EXPORT(find_kernels);

const Kernels& kernels_for(std::size_t length) { return *HWY_DYNAMIC_DISPATCH(find_kernels)(length); }

}  // namespace qnag::chain
#endif
