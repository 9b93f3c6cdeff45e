#include "qnag/methods/chain/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/methods/chain/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace qnag::chain::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMostLanes = hn::MaxLanes(hn::ScalableTag<double>());

// Each takes kChunk numbers of a row at once.
template <std::size_t kChunk>
struct Rows {
  using Tag = hn::CappedTag<double, kChunk>;
  using Vec = hn::Vec<Tag>;
  static constexpr std::size_t kLanes = std::min(kChunk, kMostLanes);
  static constexpr std::size_t kVectors = kChunk / kLanes;

  static void add_crossed(const Crossing& crossing, const Pair* state, std::size_t length, const double* in,
                          double* out) {
    const Tag d;
    const auto& [from, to, value] = crossing;
    const std::size_t sources = from.ending.size();
    for (std::size_t at = 0; at < length; at += kChunk) {
      for (std::size_t p = 0; p < to.passing.size(); ++p) {
        for (std::size_t b = 0; b < to.ending.size(); ++b) {
          double* const target = out + (to.passing[p] + to.ending[b]) * 2 * length + at;
          const double* const first = in + std::size_t{from.passing[p]} * 2 * length + at;
          const Pair* const entries = state + to.settings[b];
          Vec re[2][kVectors];  // by the part of the entry, so that no sum waits for another
          Vec im[2][kVectors];
          for (std::size_t v = 0; v < kVectors; ++v) {
            re[0][v] = hn::LoadU(d, target + v * kLanes);
            im[0][v] = hn::LoadU(d, target + length + v * kLanes);
            re[1][v] = im[1][v] = hn::Zero(d);
          }
          for (std::size_t a = 0; a < sources; ++a) {
            const Complex& entry = entries[from.settings[a]][value];
            const double* const source = first + std::size_t{from.ending[a]} * 2 * length;
            for (std::size_t v = 0; v < kVectors; ++v) {
              const Vec x = hn::LoadU(d, source + v * kLanes);
              const Vec y = hn::LoadU(d, source + length + v * kLanes);
              re[0][v] = hn::MulAdd(hn::Set(d, entry.real()), x, re[0][v]);
              im[0][v] = hn::MulAdd(hn::Set(d, entry.real()), y, im[0][v]);
              re[1][v] = hn::MulAdd(hn::Set(d, entry.imag()), y, re[1][v]);
              im[1][v] = hn::MulAdd(hn::Set(d, entry.imag()), x, im[1][v]);
            }
          }
          for (std::size_t v = 0; v < kVectors; ++v) {
            hn::StoreU(re[0][v] - re[1][v], d, target + v * kLanes);
            hn::StoreU(im[0][v] + im[1][v], d, target + length + v * kLanes);
          }
        }
      }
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
};

template <std::size_t kChunk>
constexpr Kernels kKernelsOf{Rows<kChunk>::add_crossed, Rows<kChunk>::add_weights, Rows<kChunk>::add_rows};

const Kernels* find_kernels(std::size_t length) {
  if (length >= 2 * kMostLanes) return &kKernelsOf<2 * kMostLanes>;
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
