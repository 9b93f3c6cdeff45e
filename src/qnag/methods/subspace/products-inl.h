// A product's columns are gathered a block at a time, so that its sparse matrix then works on whole vectors
// that stay in the first cache.

#if defined(QNAG_SUBSPACE_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_SUBSPACE_PRODUCTS_INL_H
#undef QNAG_SUBSPACE_PRODUCTS_INL_H
#else
#define QNAG_SUBSPACE_PRODUCTS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "qnag/base/memory.h"
#include "qnag/methods/subspace/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::subspace::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

struct ProductRun {
  const Product& product;
  Strides strides;
  const double* in;
  double* out;
};

/// The columns from `first` on, of which there are `count`, whose elements fit kBlock doubles.
template <std::size_t kElement, std::size_t kBlock>
HWY_NOINLINE void add_block(const ProductRun& run, std::size_t first, std::size_t count,
                            double* HWY_RESTRICT gathered) {
  const hn::CappedTag<double, kBlock> d;
  constexpr std::size_t kLanes = hn::MaxLanes(d);
  constexpr std::size_t kVectors = kBlock / kLanes;
  constexpr std::size_t kColumns = kBlock / kElement;
  using Element = Doubles<kElement>;
  const Product& product = run.product;
  std::size_t from[kColumns];
  std::size_t to[kColumns];
  alignas(64) double weights[kBlock];
  for (std::size_t k = 0; k < kColumns; ++k) {
    const std::size_t column = first + std::min(k, count - 1);
    from[k] = product.from[column] * run.strides.across * kElement;
    to[k] = product.to[column] * run.strides.across * kElement;
    std::fill_n(weights + k * kElement, kElement, product.weights[column]);
  }
  const std::size_t along = run.strides.along * kElement;
  double* next = gathered;
  for (const Index line : product.used) {
    const double* const in = run.in + line * along;
    for (std::size_t k = 0; k < kColumns; ++k)
      Element::store(Element::load(in + from[k]), next + k * kElement);
    next += kBlock;
  }

  const Index* const sources = product.sources.data();
  const double* const entries = product.entries.data();
  for (std::size_t i = 0, at = 0; i < product.lines.size(); ++i) {
    hn::Vec<decltype(d)> sums[2][kVectors];  // two, so that one need not wait for the other
    for (std::size_t v = 0; v < kVectors; ++v) sums[0][v] = sums[1][v] = hn::Zero(d);
    const std::size_t end = product.ends[i];
    for (; at + 2 <= end; at += 2) {
      for (std::size_t j = 0; j < 2; ++j) {
        for (std::size_t v = 0; v < kVectors; ++v)
          sums[j][v] = hn::MulAdd(hn::Set(d, entries[at + j]),
                                  hn::Load(d, gathered + sources[at + j] * kBlock + v * kLanes), sums[j][v]);
      }
    }
    for (; at < end; ++at) {
      for (std::size_t v = 0; v < kVectors; ++v)
        sums[0][v] = hn::MulAdd(hn::Set(d, entries[at]),
                                hn::Load(d, gathered + sources[at] * kBlock + v * kLanes), sums[0][v]);
    }
    alignas(64) double results[kBlock];
    for (std::size_t v = 0; v < kVectors; ++v)
      hn::Store((sums[0][v] + sums[1][v]) * hn::Load(d, weights + v * kLanes), d, results + v * kLanes);
    double* const out = run.out + product.lines[i] * along;
    const auto add = [&](std::size_t k) HWY_ATTR {
      Element::store(Element::load(out + to[k]) + Element::load(results + k * kElement), out + to[k]);
    };
    if (count == kColumns) {
      for (std::size_t k = 0; k < kColumns; ++k) add(k);
    } else {
      for (std::size_t k = 0; k < count; ++k) add(k);
    }
  }
}

/// With one column there is nothing to gather, and threads share the lines.
template <std::size_t kElement>
void add_single_column(const ProductRun& run, Share share) {
  const Product& product = run.product;
  const std::size_t lines = product.lines.size();
  const bool uses_all = product.used.empty() || product.used.back() + 1 == product.used.size();
  for (std::size_t i = lines * share.part / share.parts; i < lines * (share.part + 1) / share.parts; ++i) {
    Of<kElement> sum{};
    for (std::size_t at = i == 0 ? 0 : product.ends[i - 1]; at < product.ends[i]; ++at) {
      const std::size_t source = uses_all ? product.sources[at] : product.used[product.sources[at]];
      sum += product.entries[at] * Doubles<kElement>::load(run.in + source * kElement);
    }
    double* const out = run.out + product.lines[i] * kElement;
    Doubles<kElement>::store(Doubles<kElement>::load(out) + sum, out);
  }
}

template <std::size_t kElement>
void add_products(std::span<const Product> products, const Strides& strides, Share share, const double* in,
                  double* out) {
  constexpr std::size_t kBlock = 16 * kElement;
  constexpr std::size_t kColumns = kBlock / kElement;
  thread_local Buffer gathered;
  for (const Product& product : products) {
    const ProductRun run{product, strides, in, out};
    if (strides.columns == 1) {
      add_single_column<kElement>(run, share);
      continue;
    }
    if (const std::size_t bytes = product.used.size() * kBlock * sizeof(double); gathered.bytes() < bytes)
      gathered = Buffer(bytes);
    const auto place_of = [&](std::size_t part) -> std::size_t {
      return std::ranges::lower_bound(product.to, strides.columns * part / share.parts) - product.to.begin();
    };
    for (std::size_t first = place_of(share.part), end = place_of(share.part + 1); first < end;
         first += kColumns) {
      const std::size_t count = std::min(kColumns, end - first);
      (count > kColumns / 2 ? add_block<kElement, kBlock>
                            : add_block<kElement, kBlock / 2>)(run, first, count, gathered.as<double>());
    }
  }
}

}  // namespace qnag::subspace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
