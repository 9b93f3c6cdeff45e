// The arithmetic of dense matrices and of evolutions. It is in double precision only.

#if defined(QNAG_TRANSFORMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_TRANSFORMS_INL_H
#undef QNAG_TRANSFORMS_INL_H
#else
#define QNAG_TRANSFORMS_INL_H
#endif

#include <complex>

#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// sum + a b
HWY_INLINE Complex<double> plus_product(const Complex<double>& sum, const Complex<double>& a,
                                        const Complex<double>& b) {
  return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
          hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im))};
}

template <std::size_t kRows, bool kAdjoint>
HWY_INLINE void multiply_by_rows(const std::complex<double>* matrix, std::size_t size, const double* given,
                                 double* product) {
  for (std::size_t first = 0; first < size; first += kRows) {
    Complex<double> sums[kRows];
    for (Complex<double>& sum : sums) sum = {splat<double>(0), splat<double>(0)};
    for (std::size_t j = 0; j < size; ++j) {
      const Complex<double> amplitude = load_entry(given + j * kEntry<double>);
      for (std::size_t i = 0; i < kRows; ++i) {
        const std::complex<double> entry =
            kAdjoint ? std::conj(matrix[j * size + first + i]) : matrix[(first + i) * size + j];
        sums[i] =
            plus_product(sums[i], {splat<double>(entry.real()), splat<double>(entry.imag())}, amplitude);
      }
    }
    for (std::size_t i = 0; i < kRows; ++i) store_entry(sums[i], product + (first + i) * kEntry<double>);
  }
}

inline void multiply(const std::complex<double>* matrix, std::size_t size, bool by_adjoint,
                     const double* given, double* product) {
  if (size == 2) {
    (by_adjoint ? multiply_by_rows<2, true> : multiply_by_rows<2, false>)(matrix, size, given, product);
  } else {
    (by_adjoint ? multiply_by_rows<4, true> : multiply_by_rows<4, false>)(matrix, size, given, product);
  }
}

inline void add_outer_product(const double* lambda, const double* psi, std::size_t size,
                              std::complex<double>* sums) {
  for (std::size_t i = 0; i < size; ++i) {
    const Complex<double> left = load_entry(lambda + i * kEntry<double>);
    for (std::size_t j = 0; j < size; ++j) {
      const Complex<double> term = times_conjugate(left, load_entry(psi + j * kEntry<double>));
      *sums++ += std::complex(2 * lane_sum<double>(term.re), 2 * lane_sum<double>(term.im));
    }
  }
}

inline void add_series_term(const StateRange& entries, const double* coefficient, double* sum) {
  const Complex<double> factor = load_entry(coefficient);
  const auto* const applied = static_cast<const double*>(entries.psi);
  auto* const previous = static_cast<double*>(entries.lambda);
  for (std::size_t at = entries.first * kEntry<double>; at < entries.end * kEntry<double>;
       at += kEntry<double>) {
    const Complex<double> from = load_entry(applied + at);
    const Complex<double> less = load_entry(previous + at);
    const Complex<double> term{from.re - less.re, from.im - less.im};
    store_entry(term, previous + at);
    store_entry(plus_product(load_entry(sum + at), factor, term), sum + at);
  }
}

inline void imaginary_overlaps(const StateRange& entries, double* by_lane) {
  auto sum = splat<double>(0);
  for (std::size_t at = entries.first * kEntry<double>; at < entries.end * kEntry<double>;
       at += kEntry<double>) {
    sum += times_conjugate(load_entry(static_cast<const double*>(entries.psi) + at),
                           load_entry(static_cast<const double*>(entries.lambda) + at))
               .im;
  }
  store(sum, by_lane);
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
