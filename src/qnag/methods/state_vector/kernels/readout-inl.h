// Expectations of Pauli products, and their weighted sum applied to a state. A term maps psi to
// (-1)^parity(j & signs) psi[j ^ flip] at index j, with the partner's two vectors perhaps swapped or negated.
//
// Groups take turns on a block of entries that stays in the first-level cache. Reading all their partners at
// once would be slower: those lie powers of two apart, and so compete for one cache set.

#if defined(QNAG_READOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_READOUT_INL_H
#undef QNAG_READOUT_INL_H
#else
#define QNAG_READOUT_INL_H
#endif

#include <algorithm>

#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

constexpr std::size_t kChunk = std::size_t{1} << kReadoutChunkBits;
constexpr std::size_t kReadoutBlock = 128;

/// A term's signs on the chunk of entries that begins at `first`.
template <class T>
HWY_INLINE const T* chunk_signs(Mask signs, std::size_t first) {
  return kSignRows<T, kChunk>.data() + (2 * (signs % kChunk) + (parity(signs & first) ? 1 : 0)) * kChunk;
}

template <class T>
HWY_INLINE Complex<T> partner_entry(const ReadoutTerms::Group& group, const T* psi, std::size_t index) {
  const T* const entry = psi + (index ^ group.flip) * kEntry<T>;
  Complex<T> partner{load(entry + (group.swaps_parts ? kLanes<T> : 0)),
                     load(entry + (group.swaps_parts ? 0 : kLanes<T>))};
  if (group.lane_flip != 0) {
    const LaneFlip<T> flip_lanes(group.lane_flip);
    partner = {flip_lanes(partner.re), flip_lanes(partner.im)};
  }
  return {partner.re, group.negates_second ? hn::Neg(partner.im) : partner.im};
}

HWY_INLINE bool is_diagonal(const ReadoutTerms::Group& group) {
  return group.flip == 0 && group.lane_flip == 0 && !group.swaps_parts && !group.negates_second;
}

/// Spelled out, so that the compiler drops the partners.
HWY_INLINE ReadoutTerms::Group diagonal(const ReadoutTerms::Group& group) {
  return {.first = group.first, .end = group.end};
}

/// On a block, a group's terms are one diagonal, which a Walsh transform gives in a time that hardly depends
/// on their number.
HWY_INLINE bool is_dense(const ReadoutTerms::Group& group, std::size_t entries) {
  return group.end - group.first > 12 && entries >= 16;
}

template <class T>
HWY_INLINE void walsh_transform(Vec<T>* values, std::size_t count) {
  std::size_t stride = 1;
  for (; 4 * stride <= count; stride *= 4) {
    for (std::size_t i = 0; i < count; i = (i + 1 + 3 * stride) & ~(3 * stride)) {
      Vec<T>* const at = values + i;
      const Vec<T> sums[] = {at[0] + at[stride], at[0] - at[stride], at[2 * stride] + at[3 * stride],
                             at[2 * stride] - at[3 * stride]};
      at[0] = sums[0] + sums[2];
      at[stride] = sums[1] + sums[3];
      at[2 * stride] = sums[0] - sums[2];
      at[3 * stride] = sums[1] - sums[3];
    }
  }
  for (std::size_t i = 0; stride < count && i < stride; ++i) {
    const Vec<T> low = values[i];
    values[i] = low + values[i + stride];
    values[i + stride] = low - values[i + stride];
  }
}

template <class T>
HWY_NOINLINE void measure_dense_group(const ReadoutTerms::Group group, const ReadoutTerms::Term* terms,
                                      const T* psi, std::size_t begin, std::size_t end, T* values) {
  Vec<T> shares[kReadoutBlock];
  for (std::size_t i = begin; i < end; ++i) {
    const Complex<T> own = load_entry(psi + i * kEntry<T>);
    const Complex<T> partner = partner_entry(group, psi, i);
    shares[i - begin] = hn::MulAdd(own.re, partner.re, own.im * partner.im);
  }
  walsh_transform<T>(shares, end - begin);
  for (std::uint32_t t = group.first; t < group.end; ++t)
    add_to(values + t * kLanes<T>,
           negated_if<T>(parity(terms[t].signs & begin), shares[terms[t].signs & (end - begin - 1)]));
}

template <class T>
HWY_NOINLINE void apply_dense_group(const ReadoutTerms::Group group, const ReadoutTerms::Term* terms,
                                    const T* coefficients, const T* psi, std::size_t begin, std::size_t end,
                                    bool adds, T* lambda) {
  Vec<T> factors[kReadoutBlock];
  for (std::size_t i = 0; i < end - begin; ++i) factors[i] = splat<T>(0);
  for (std::uint32_t t = group.first; t < group.end; ++t)
    factors[terms[t].signs & (end - begin - 1)] +=
        negated_if<T>(parity(terms[t].signs & begin), load(coefficients + t * kLanes<T>));
  walsh_transform<T>(factors, end - begin);
  for (std::size_t i = begin; i < end; ++i) {
    T* const entry = lambda + i * kEntry<T>;
    const Complex<T> partner = partner_entry(group, psi, i);
    const Complex<T> sum = adds ? load_entry(entry) : Complex<T>{splat<T>(0), splat<T>(0)};
    store_entry<T>({hn::MulAdd(factors[i - begin], partner.re, sum.re),
                    hn::MulAdd(factors[i - begin], partner.im, sum.im)},
                   entry);
  }
}

template <class T>
HWY_INLINE void measure_group(const ReadoutTerms::Group group, const ReadoutTerms::Term* terms, const T* psi,
                              std::size_t begin, std::size_t end, T* values) {
  for (std::size_t first = begin; first < end; first += kChunk) {
    Vec<T> products[kChunk];
    for (std::size_t j = 0; j < kChunk; ++j) {
      const Complex<T> own = load_entry(psi + (first + j) * kEntry<T>);
      const Complex<T> partner = partner_entry(group, psi, first + j);
      products[j] = hn::MulAdd(own.re, partner.re, own.im * partner.im);
    }
    // The chunk's Walsh transform holds its share of every term.
    const Vec<T> sums[] = {products[0] + products[1], products[0] - products[1], products[2] + products[3],
                           products[2] - products[3]};
    const Vec<T> shares[] = {sums[0] + sums[2], sums[1] + sums[3], sums[0] - sums[2], sums[1] - sums[3]};
    for (std::uint32_t t = group.first; t < group.end; ++t) {
      const Mask signs = terms[t].signs;
      T* const value = values + t * kLanes<T>;
      store(hn::MulAdd(shares[signs % kChunk], splat<T>(*chunk_signs<T>(signs, first)), load(value)), value);
    }
  }
}

/// Leaves each term's expectation over a range of entries in `values`, lane by lane and without lane signs.
template <class T>
HWY_NOINLINE void measure_terms(const ReadoutTerms& readout, const T* psi, std::size_t begin, std::size_t end,
                                T* values) {
  for (std::size_t t = 0; t < readout.terms.size(); ++t) store(splat<T>(0), values + t * kLanes<T>);
  for (std::size_t first = begin; first < end; first += kReadoutBlock) {
    for (const ReadoutTerms::Group& group : readout.groups) {
      const std::size_t last = std::min(end, first + kReadoutBlock);
      if (is_dense(group, last - first)) {
        measure_dense_group(group, readout.terms.data(), psi, first, last, values);
      } else if (is_diagonal(group)) {
        measure_group(diagonal(group), readout.terms.data(), psi, first, last, values);
      } else {
        measure_group(group, readout.terms.data(), psi, first, last, values);
      }
    }
  }
}

/// Sets lambda to a group's part, or adds that part to it.
template <class T, bool kAdd>
HWY_INLINE void apply_group(const ReadoutTerms::Group group, const ReadoutTerms::Term* terms,
                            const T* coefficients, const T* psi, std::size_t begin, std::size_t end,
                            T* lambda) {
  for (std::size_t first = begin; first < end; first += kChunk) {
    Vec<T> factors[kChunk];
    for (Vec<T>& factor : factors) factor = splat<T>(0);
    for (std::uint32_t t = group.first; t < group.end; ++t) {
      const T* const signs = chunk_signs<T>(terms[t].signs, first);
      const auto coefficient = load(coefficients + t * kLanes<T>);
      for (std::size_t j = 0; j < kChunk; ++j)
        factors[j] = hn::MulAdd(coefficient, splat<T>(signs[j]), factors[j]);
    }
    for (std::size_t j = 0; j < kChunk; ++j) {
      T* const entry = lambda + (first + j) * kEntry<T>;
      const Complex<T> partner = partner_entry(group, psi, first + j);
      const Complex<T> sum = kAdd ? load_entry(entry) : Complex<T>{splat<T>(0), splat<T>(0)};
      store_entry<T>({hn::MulAdd(factors[j], partner.re, sum.re), hn::MulAdd(factors[j], partner.im, sum.im)},
                     entry);
    }
  }
}

/// Adds several groups of one term each with one load and one store of lambda.
template <class T, std::size_t kCount, bool kSigned>
HWY_INLINE void apply_lone_terms(const ReadoutTerms::Group* groups, const ReadoutTerms::Term* terms,
                                 const T* coefficients, const T* psi, std::size_t begin, std::size_t end,
                                 T* lambda) {
  Vec<T> factors[kCount][2];  // by the parity of the signs
  std::size_t signs[kCount];
  std::size_t flips[kCount];
  LaneFlip<T> flip_lanes[kCount];
  for (std::size_t g = 0; g < kCount; ++g) {
    factors[g][0] = load(coefficients + groups[g].first * kLanes<T>);
    factors[g][1] = hn::Neg(factors[g][0]);
    signs[g] = terms[groups[g].first].signs * kEntry<T> + (groups[g].negates_second ? kLanes<T> : 0);
    flips[g] = groups[g].flip * kEntry<T> + (groups[g].swaps_parts ? kLanes<T> : 0);
    flip_lanes[g] = LaneFlip<T>(groups[g].lane_flip);
  }
  for (std::size_t at = begin * kEntry<T>; at < end * kEntry<T>; at += kLanes<T>) {
    auto sum = load(lambda + at);
    for (std::size_t g = 0; g < kCount; ++g)
      sum = hn::MulAdd(factors[g][kSigned && parity(at & signs[g]) ? 1 : 0],
                       flip_lanes[g](load(psi + (at ^ flips[g]))), sum);
    store(sum, lambda + at);
  }
}

template <class T, std::size_t kCount>
HWY_INLINE void apply_lone_groups(std::span<const ReadoutTerms::Group> groups,
                                  const ReadoutTerms::Term* terms, const T* coefficients, const T* psi,
                                  std::size_t begin, std::size_t end, T* lambda) {
  for (; groups.size() >= kCount; groups = groups.subspan(kCount)) {
    bool is_signed = false;
    for (const auto& group : groups.first(kCount))
      is_signed = is_signed || group.negates_second || terms[group.first].signs != 0;
    is_signed
        ? apply_lone_terms<T, kCount, true>(groups.data(), terms, coefficients, psi, begin, end, lambda)
        : apply_lone_terms<T, kCount, false>(groups.data(), terms, coefficients, psi, begin, end, lambda);
  }
  if constexpr (kCount > 1)
    apply_lone_groups<T, kCount - 1>(groups, terms, coefficients, psi, begin, end, lambda);
}

/// lambda = the sum of coefficient * term * psi on a block of entries.
template <class T>
HWY_NOINLINE void apply_block(const ReadoutTerms& readout, const T* coefficients, const T* psi,
                              std::size_t begin, std::size_t end, T* lambda) {
  const ReadoutTerms::Term* const terms = readout.terms.data();
  const ReadoutTerms::Group* group = readout.groups.data();
  const ReadoutTerms::Group* const last = group + readout.groups.size();
  const ReadoutTerms::Group first =
      diagonal(group < last && is_diagonal(*group) ? *group++ : ReadoutTerms::Group{});
  is_dense(first, end - begin) ? apply_dense_group(first, terms, coefficients, psi, begin, end, false, lambda)
                               : apply_group<T, false>(first, terms, coefficients, psi, begin, end, lambda);
  for (; group < last && !group->is_lone(); ++group) {
    is_dense(*group, end - begin)
        ? apply_dense_group(*group, terms, coefficients, psi, begin, end, true, lambda)
        : apply_group<T, true>(*group, terms, coefficients, psi, begin, end, lambda);
  }
  apply_lone_groups<T, 4>({group, last}, terms, coefficients, psi, begin, end, lambda);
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
  const T* const psi = static_cast<const T*>(entries.psi);
  T* const lambda = static_cast<T*>(entries.lambda);
  double expectation = 0;
  for (std::size_t first = entries.first; first < entries.end; first += kReadoutBlock) {
    const std::size_t end = std::min(entries.end, first + kReadoutBlock);
    apply_block(readout, coefficients, psi, first, end, lambda);
    auto overlap = splat<T>(0);
    for (std::size_t at = first * kEntry<T>; at < end * kEntry<T>; at += kEntry<T>) {
      overlap += times_conjugate(load_entry(lambda + at), load_entry(psi + at)).re;
    }
    expectation += lane_sum<T>(overlap);
  }
  return expectation;
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
