// Expectations of Pauli products, and their weighted sum applied to a state. A term maps psi to
// (-1)^parity(j & signs) psi[j ^ flip] at index j, times -i in an imaginary group.

#if defined(QNAG_READOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_READOUT_INL_H
#undef QNAG_READOUT_INL_H
#else
#define QNAG_READOUT_INL_H
#endif

#include "qnag/engine/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

constexpr std::size_t kChunk = std::size_t{1} << kReadoutChunkBits;

/// A term's signs on the chunk of entries that begins at `first`.
template <class T>
HWY_INLINE const T* chunk_signs(Mask signs, std::size_t first) {
  return kSignRows<T, kChunk>.data() + (2 * (signs % kChunk) + (parity(signs & first) ? 1 : 0)) * kChunk;
}

template <class T>
HWY_INLINE Complex<T> partner_entry(const ReadoutTerms::Group& group, const T* psi, std::size_t index) {
  Complex<T> partner = load_entry(psi + (index ^ group.flip) * kEntry<T>);
  if (group.lane_flip != 0)
    partner = {flip_lanes<T>(partner.re, group.lane_flip), flip_lanes<T>(partner.im, group.lane_flip)};
  return group.imaginary ? Complex<T>{partner.im, hn::Neg(partner.re)} : partner;
}

/// Leaves each term's expectation over a range of entries in `values`, lane by lane and without lane signs.
template <class T>
HWY_NOINLINE void measure_terms(const ReadoutTerms& readout, const T* psi, std::size_t begin, std::size_t end,
                                T* values) {
  const ReadoutTerms::Term* const terms = readout.terms.data();
  for (std::size_t t = 0; t < readout.terms.size(); ++t) store(splat<T>(0), values + t * kLanes<T>);
  for (std::size_t first = begin; first < end; first += kChunk) {
    for (const ReadoutTerms::Group group : readout.groups) {
      Vec<T> products[kChunk];
      HWY_UNROLL(4)
      for (std::size_t j = 0; j < kChunk; ++j) {
        const Complex<T> own = load_entry(psi + (first + j) * kEntry<T>);
        const Complex<T> partner = partner_entry(group, psi, first + j);
        products[j] = hn::MulAdd(own.re, partner.re, own.im * partner.im);
      }
      for (std::uint32_t t = group.first; t < group.end; ++t) {
        const T* const signs = chunk_signs<T>(terms[t].signs, first);
        auto sum = products[0] * splat<T>(signs[0]);
        HWY_UNROLL(4)
        for (std::size_t j = 1; j < kChunk; ++j) sum = hn::MulAdd(products[j], splat<T>(signs[j]), sum);
        add_to(values + t * kLanes<T>, sum);
      }
    }
  }
}

/// lambda = the sum of coefficient * term * psi on a range of entries. Returns Re <psi|lambda> there.
template <class T>
HWY_NOINLINE Vec<T> apply_terms(const ReadoutTerms& readout, const T* coefficients, const T* psi,
                                std::size_t begin, std::size_t end, T* lambda) {
  const ReadoutTerms::Term* const terms = readout.terms.data();
  auto expectation = splat<T>(0);
  for (std::size_t first = begin; first < end; first += kChunk) {
    Complex<T> sums[kChunk];
    for (Complex<T>& sum : sums) sum = {splat<T>(0), splat<T>(0)};
    for (const ReadoutTerms::Group group : readout.groups) {
      Vec<T> factors[kChunk];
      for (Vec<T>& factor : factors) factor = splat<T>(0);
      for (std::uint32_t t = group.first; t < group.end; ++t) {
        const T* const signs = chunk_signs<T>(terms[t].signs, first);
        const auto coefficient = load(coefficients + t * kLanes<T>);
        HWY_UNROLL(4)
        for (std::size_t j = 0; j < kChunk; ++j) {
          factors[j] = hn::MulAdd(coefficient, splat<T>(signs[j]), factors[j]);
        }
      }
      HWY_UNROLL(4)
      for (std::size_t j = 0; j < kChunk; ++j) {
        const Complex<T> partner = partner_entry(group, psi, first + j);
        sums[j] = {hn::MulAdd(factors[j], partner.re, sums[j].re),
                   hn::MulAdd(factors[j], partner.im, sums[j].im)};
      }
    }
    auto overlap = splat<T>(0);
    HWY_UNROLL(4)
    for (std::size_t j = 0; j < kChunk; ++j) {
      const Complex<T> own = load_entry(psi + (first + j) * kEntry<T>);
      overlap += hn::MulAdd(own.re, sums[j].re, own.im * sums[j].im);
      store_entry(sums[j], lambda + (first + j) * kEntry<T>);
    }
    expectation += overlap;
  }
  return expectation;
}

template <class T>
void measure(const ReadoutTerms& readout, const StateRange& entries, const Scratch& scratch, double* values) {
  T* term_value = static_cast<T*>(scratch.terms);
  measure_terms(readout, static_cast<const T*>(entries.psi), entries.first, entries.end, term_value);
  for (const ReadoutTerms::Term& term : readout.terms) {
    values[term.readout] +=
        term.weight * lane_sum<T>(load(term_value) * lane_signs<T>(term.lane_signs, false));
    term_value += kLanes<T>;
  }
}

template <class T>
double apply(const ReadoutTerms& readout, const double* cotangents, const StateRange& entries,
             const Scratch& scratch) {
  T* const coefficients = static_cast<T*>(scratch.terms);
  for (std::size_t t = 0; t < readout.terms.size(); ++t) {
    const ReadoutTerms::Term& term = readout.terms[t];
    store(splat<T>(term.weight * cotangents[term.readout]) * lane_signs<T>(term.lane_signs, false),
          coefficients + t * kLanes<T>);
  }
  return lane_sum<T>(apply_terms(readout, coefficients, static_cast<const T*>(entries.psi), entries.first,
                                 entries.end, static_cast<T*>(entries.lambda)));
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
