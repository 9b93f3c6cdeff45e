#include "qnag/optimize/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/optimize/kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Calls visit(tag, first column) for strips that cover the columns, each as wide as it can be.
template <std::size_t kMaxLanes = hn::MaxLanes(hn::ScalableTag<double>()), class Visit>
HWY_INLINE void for_each_strip(std::size_t first, std::size_t end, const Visit& visit) {
  for (; first + kMaxLanes <= end; first += kMaxLanes) visit(hn::CappedTag<double, kMaxLanes>(), first);
  if constexpr (kMaxLanes > 1) for_each_strip<kMaxLanes / 2>(first, end, visit);
}

template <std::size_t kRows>
HWY_INLINE void add_rows(const double* rows, std::size_t size, const double* weights, double* sum) {
  for_each_strip(0, size, [&](auto d, std::size_t j) HWY_ATTR {
    auto part = hn::LoadU(d, sum + j);
    for (std::size_t r = 0; r < kRows; ++r)
      part = hn::MulAdd(hn::Set(d, weights[r]), hn::LoadU(d, rows + r * size + j), part);
    hn::StoreU(part, d, sum + j);
  });
}

void add_product(const double* matrix, std::size_t size, const double* vector, double* sum) {
  constexpr std::size_t kRows = 8;
  std::size_t i = 0;
  for (; i + kRows <= size; i += kRows) add_rows<kRows>(matrix + i * size, size, vector + i, sum);
  for (; i < size; ++i) add_rows<1>(matrix + i * size, size, vector + i, sum);
}

void update(double* matrix, std::size_t size, double factor, const double* u, const double* v) {
  for (std::size_t i = 0; i < size; ++i, matrix += size) {
    for_each_strip(0, size, [=, u_i = u[i], v_i = v[i]](auto d, std::size_t j) HWY_ATTR {
      const auto added =
          hn::MulAdd(hn::Set(d, u_i), hn::LoadU(d, v + j), hn::Set(d, v_i) * hn::LoadU(d, u + j));
      hn::StoreU(hn::MulAdd(hn::Set(d, factor), hn::LoadU(d, matrix + j), added), d, matrix + j);
    });
  }
}

}  // namespace
}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag {

HWY_EXPORT(add_product);
HWY_EXPORT(update);

Vector symmetric_product(std::span<const double> matrix, std::span<const double> vector) {
  Vector product(vector.size());
  HWY_DYNAMIC_DISPATCH(add_product)(matrix.data(), vector.size(), vector.data(), product.data());
  return product;
}

void add_rank_two(std::span<double> matrix, double factor, std::span<const double> u,
                  std::span<const double> v) {
  HWY_DYNAMIC_DISPATCH(update)(matrix.data(), u.size(), factor, u.data(), v.data());
}

}  // namespace qnag
#endif
