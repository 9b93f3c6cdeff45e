// Any number of Z-product rotations as one multiplication by a table of phases.

#if defined(QNAG_PHASES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_PHASES_INL_H
#undef QNAG_PHASES_INL_H
#else
#define QNAG_PHASES_INL_H
#endif

#include <algorithm>

#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// The product of exp(-i angle / 2).
template <class T>
HWY_INLINE Complex<T> phase_product(const std::vector<SignedAngle>& angles, const Tile<T>& tile) {
  if (angles.empty()) return {splat<T>(1), splat<T>(0)};
  Complex<T> product{tile.cos(angles[0]), hn::Neg(tile.sin(angles[0]))};
  for (std::size_t i = 1; i < angles.size(); ++i) {
    product = times_conjugate(product, Complex<T>{tile.cos(angles[i]), tile.sin(angles[i])});
  }
  return product;
}

/// (low, high) <- (low factor, low conj(factor))
template <class T>
HWY_INLINE void split_phase(const Complex<T>& factor, T* low, T* high) {
  const Complex<T> phase = load_entry(low);
  const auto re = phase.re * factor.re;
  const auto im = phase.im * factor.re;
  store_entry<T>({hn::NegMulAdd(phase.im, factor.im, re), hn::MulAdd(phase.re, factor.im, im)}, low);
  store_entry<T>({hn::MulAdd(phase.im, factor.im, re), hn::NegMulAdd(phase.re, factor.im, im)}, high);
}

/// Builds the table by doubling. The terms whose top bit is b give a factor where b is 0 and its conjugate
/// where b is 1; that factor is a smaller table of the same kind, built in the half about to be filled.
template <class T>
void build_phases(const PhaseTree& tree, const Tile<T>& tile, T* table) {
  store_entry(phase_product(tree.everywhere, tile), table);
  std::size_t half = 1;
  for (const PhaseTree& branch : tree.by_top_bit) {
    T* const upper = table + half * kEntry<T>;
    if (branch.empty()) {
      for (std::size_t at = 0; at < half * kEntry<T>; at += kEntry<T>)
        store_entry(load_entry(table + at), upper + at);
    } else if (branch.by_top_bit.empty()) {
      const Complex<T> factor = phase_product(branch.everywhere, tile);
      for (std::size_t at = 0; at < half * kEntry<T>; at += kEntry<T>)
        split_phase(factor, table + at, upper + at);
    } else {
      build_phases(branch, tile, upper);
      const std::size_t mask = low_bits(branch.bits());
      const int shift = branch.shift;
      for (std::size_t i = half; i-- > 0;) {
        split_phase(load_entry(upper + ((i >> shift) & mask) * kEntry<T>), table + i * kEntry<T>,
                    upper + i * kEntry<T>);
      }
    }
    half *= 2;
  }
}

/// (low, high) <- low + high over `count` vectors; returns the sum of low - high.
template <class T>
HWY_INLINE Vec<T> fold_halves(T* low, const T* high, std::size_t count) {
  auto difference = splat<T>(0);
  for (std::size_t at = 0; at < count * kLanes<T>; at += kLanes<T>) {
    const auto a = load(low + at);
    const auto b = load(high + at);
    difference += a - b;
    store(a + b, low + at);
  }
  return difference;
}

/// The transpose of `build_phases`: from Im(conj(lambda) psi) for each entry, the gradient of every term.
template <class T>
void fold_weights(const PhaseTree& tree, const Tile<T>& tile, T* weights) {
  T* const branch_weights = weights + (kLanes<T> << tree.bits());
  for (int top = tree.bits() - 1; top >= 0; --top) {
    const PhaseTree& branch = tree.by_top_bit[top];
    const std::size_t half = bit(top);
    const T* const upper = weights + half * kLanes<T>;
    if (branch.by_top_bit.empty()) {
      const auto difference = fold_halves(weights, upper, half);
      for (const SignedAngle& angle : branch.everywhere) tile.add_gradient(angle, difference);
      continue;
    }
    const std::size_t run = bit(branch.shift);
    const std::size_t size = bit(branch.bits());
    for (std::size_t i = 0, entry = 0; i < half; i += run, ++entry) {
      const auto difference = fold_halves(weights + i * kLanes<T>, upper + i * kLanes<T>, run);
      T* const sum = branch_weights + (entry & (size - 1)) * kLanes<T>;
      store(entry < size ? difference : difference + load(sum), sum);
    }
    fold_weights(branch, tile, branch_weights);
  }
  for (const SignedAngle& angle : tree.everywhere) tile.add_gradient(angle, load(weights));
}

/// A shared table has one weight vector for each entry before it, which adds up over rows until it is folded.
template <class T>
HWY_INLINE T* stored_table(const PhaseStage& stage, const Tile<T>& tile) {
  if (stage.table == PhaseTable::rebuilt) return tile.phases;
  return tile.stored_phases + stage.stored_at +
         (stage.table == PhaseTable::shared ? kLanes<T> << stage.tree.bits() : 0);
}

template <class T>
void fold_shared_weights(const PhaseStage& stage, const Tile<T>& tile) {
  T* const sums = tile.stored_phases + stage.stored_at;
  std::copy_n(sums, kLanes<T> << stage.tree.bits(), tile.weights);
  std::fill_n(sums, kLanes<T> << stage.tree.bits(), T{0});
  fold_weights(stage.tree, tile, tile.weights);
}

/// Where an entry's phase comes from.
enum class PhaseSource : std::uint8_t { table, table_and_constants, shared_table };

template <class T, PhaseSource kSource>
HWY_INLINE Complex<T> phase_at(const T* table, const std::complex<double>* constants, std::size_t entry) {
  if constexpr (kSource == PhaseSource::shared_table)
    return {splat<T>(table[2 * entry]), splat<T>(table[2 * entry + 1])};
  const Complex<T> phase = load_entry(table + entry * kEntry<T>);
  if constexpr (kSource == PhaseSource::table) return phase;
  return times(phase, {splat<T>(constants[entry].real()), splat<T>(constants[entry].imag())});
}

template <class T>
void store_shared_phases(const PhaseStage& stage, const Tile<T>& tile) {
  build_phases(stage.tree, tile, tile.phases);
  T* const table = stored_table(stage, tile);
  for (std::size_t i = 0; i < bit(stage.tree.bits()); ++i) {
    const Complex<T> phase = stage.fixed.empty() ? load_entry(tile.phases + i * kEntry<T>)
                                                 : phase_at<T, PhaseSource::table_and_constants>(
                                                       tile.phases, stage.fixed.data(), i);
    table[2 * i] = hn::GetLane(phase.re);
    table[2 * i + 1] = hn::GetLane(phase.im);
  }
}

template <class T, PhaseSource kSource>
HWY_INLINE void multiply_by_phases(const PhaseStage& stage, const T* table, T* psi) {
  const std::complex<double>* const constants = stage.fixed.data();
  const std::size_t mask = low_bits(stage.tree.bits());
  std::size_t at = 0;
  for (std::uint32_t i = 0, count = stage.amplitudes.count; i < count;
       at ^= stage.amplitudes.step(i++) * kEntry<T>) {
    store_entry(times(load_entry(psi + at), phase_at<T, kSource>(table, constants, i & mask)), psi + at);
  }
}

/// Undoes the phases in both states, and leaves Im(conj(lambda) psi) for each entry of the table in the
/// weights.
template <class T, PhaseSource kSource>
HWY_INLINE void divide_by_phases(const PhaseStage& stage, const T* table, const Tile<T>& tile) {
  T* const psis = tile.psi;
  T* const lambdas = tile.lambda;
  constexpr bool kShared = kSource == PhaseSource::shared_table;
  T* const weights = kShared ? tile.stored_phases + stage.stored_at : tile.weights;
  const auto squared_scale = tile.scale * tile.scale;
  const std::complex<double>* const constants = stage.fixed.data();
  const std::size_t mask = low_bits(stage.tree.bits());
  std::size_t at = 0;
  for (std::uint32_t i = 0, count = stage.amplitudes.count; i < count;
       at ^= stage.amplitudes.step(i++) * kEntry<T>) {
    const Complex<T> phase = phase_at<T, kSource>(table, constants, i & mask);
    const Complex<T> psi = load_entry(psis + at);
    const Complex<T> lambda = load_entry(lambdas + at);
    const auto weight = times_conjugate(psi, lambda).im;
    T* const sum = weights + (i & mask) * kLanes<T>;
    store(kShared     ? hn::MulAdd(weight, squared_scale, load(sum))
          : i <= mask ? weight
                      : weight + load(sum),
          sum);
    store_entry(times_conjugate(psi, phase), psis + at);
    store_entry(times_conjugate(lambda, phase), lambdas + at);
  }
}

template <class T>
HWY_NOINLINE void run_forward(const PhaseStage& stage, Tile<T>& tile) {
  T* const table = stored_table(stage, tile);
  if (stage.table == PhaseTable::shared)
    return multiply_by_phases<T, PhaseSource::shared_table>(stage, table, tile.psi);
  build_phases(stage.tree, tile, table);
  stage.fixed.empty() ? multiply_by_phases<T, PhaseSource::table>(stage, table, tile.psi)
                      : multiply_by_phases<T, PhaseSource::table_and_constants>(stage, table, tile.psi);
}

template <class T>
HWY_NOINLINE void run_backward(const PhaseStage& stage, Tile<T>& tile) {
  T* const table = stored_table(stage, tile);
  if (stage.table == PhaseTable::rebuilt) build_phases(stage.tree, tile, table);
  if (stage.table == PhaseTable::shared)
    return divide_by_phases<T, PhaseSource::shared_table>(stage, table, tile);
  stage.fixed.empty() ? divide_by_phases<T, PhaseSource::table>(stage, table, tile)
                      : divide_by_phases<T, PhaseSource::table_and_constants>(stage, table, tile);
  fold_weights(stage.tree, tile, tile.weights);
}

/// Builds the inner table, and after it the outer one, which it returns.
template <class T>
HWY_INLINE const T* build_both_tables(const SplitPhaseStage& stage, const Tile<T>& tile) {
  T* const outer = tile.phases + (kEntry<T> << stage.inner.bits());
  build_phases(stage.inner, tile, tile.phases);
  build_phases(stage.outer, tile, outer);
  return outer;
}

/// Calls `visit(where an entry is, its index in the inner table)` for a block.
template <class T, class Visit>
HWY_INLINE void visit_block(const SplitPhaseStage& stage, std::size_t entry, std::size_t inner,
                            const Visit& visit) {
  for (std::uint32_t i = 0, count = stage.entries.count; i < count; ++i) {
    visit(entry * kEntry<T>, inner);
    entry ^= stage.entries.step(i);
    inner ^= stage.inner_by_entry.step(i);
  }
}

template <class T, bool kHasInner>
HWY_INLINE void split_forward(const SplitPhaseStage& stage, const Tile<T>& tile) {
  const T* const outer = build_both_tables(stage, tile);
  const T* const table = tile.phases;
  T* const psi = tile.psi;
  for (std::uint32_t block = 0, entry = 0, inner = 0; block < stage.blocks.count;
       entry ^= stage.blocks.step(block), inner ^= stage.inner_by_block.step(block++)) {
    const Complex<T> shared = load_entry(outer + block * kEntry<T>);
    visit_block<T>(stage, entry, inner, [&](std::size_t at, std::size_t index) HWY_ATTR {
      store_entry(times(load_entry(psi + at),
                        kHasInner ? times(shared, load_entry(table + index * kEntry<T>)) : shared),
                  psi + at);
    });
  }
}

template <class T, bool kHasInner>
HWY_INLINE void split_backward(const SplitPhaseStage& stage, const Tile<T>& tile) {
  const T* const outer = build_both_tables(stage, tile);
  const T* const table = tile.phases;
  T* const psis = tile.psi;
  T* const lambdas = tile.lambda;
  T* const outer_weights = tile.weights;
  T* const inner_weights =
      outer_weights + (kLanes<T> << stage.outer.bits());  // folded first, as folding needs room after it
  for (std::size_t i = 0; i < bit(stage.inner.bits()); ++i) store(splat<T>(0), inner_weights + i * kLanes<T>);
  for (std::uint32_t block = 0, entry = 0, inner = 0; block < stage.blocks.count;
       entry ^= stage.blocks.step(block), inner ^= stage.inner_by_block.step(block++)) {
    const Complex<T> shared = load_entry(outer + block * kEntry<T>);
    auto block_weight = splat<T>(0);
    visit_block<T>(stage, entry, inner, [&](std::size_t at, std::size_t index) HWY_ATTR {
      const Complex<T> phase = kHasInner ? times(shared, load_entry(table + index * kEntry<T>)) : shared;
      const Complex<T> psi = load_entry(psis + at);
      const Complex<T> lambda = load_entry(lambdas + at);
      const auto weight = times_conjugate(psi, lambda).im;
      block_weight += weight;
      if constexpr (kHasInner) add_to(inner_weights + index * kLanes<T>, weight);
      store_entry(times_conjugate(psi, phase), psis + at);
      store_entry(times_conjugate(lambda, phase), lambdas + at);
    });
    store(block_weight, outer_weights + block * kLanes<T>);
  }
  fold_weights(stage.inner, tile, inner_weights);
  fold_weights(stage.outer, tile, outer_weights);
}

template <class T>
HWY_NOINLINE void run_forward(const SplitPhaseStage& stage, Tile<T>& tile) {
  stage.inner.empty() ? split_forward<T, false>(stage, tile) : split_forward<T, true>(stage, tile);
}

template <class T>
HWY_NOINLINE void run_backward(const SplitPhaseStage& stage, Tile<T>& tile) {
  stage.inner.empty() ? split_backward<T, false>(stage, tile) : split_backward<T, true>(stage, tile);
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
