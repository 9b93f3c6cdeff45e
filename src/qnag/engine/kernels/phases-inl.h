// Any number of Z-product rotations as one multiplication by a table of phases.

#if defined(QNAG_PHASES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_PHASES_INL_H
#undef QNAG_PHASES_INL_H
#else
#define QNAG_PHASES_INL_H
#endif

#include <algorithm>

#include "qnag/engine/kernels/simd-inl.h"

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

template <class T>
HWY_INLINE void build_table(const PhaseStage& stage, const Tile<T>& tile, T* table) {
  build_phases(stage.tree, tile, table);
  for (const std::complex<double>& factor : stage.fixed) {
    store_entry(times(load_entry(table), {splat<T>(factor.real()), splat<T>(factor.imag())}), table);
    table += kEntry<T>;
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

template <class T>
void store_shared_phases(const PhaseStage& stage, const Tile<T>& tile) {
  build_table(stage, tile, tile.phases);
  for (std::size_t i = 0; i < 2 * bit(stage.tree.bits()); ++i)
    stored_table(stage, tile)[i] = tile.phases[i * kLanes<T>];
}

template <class T, bool kShared>
HWY_INLINE Complex<T> phase_at(const T* table, std::size_t entry) {
  if constexpr (kShared) return {splat<T>(table[2 * entry]), splat<T>(table[2 * entry + 1])};
  return load_entry(table + entry * kEntry<T>);
}

template <class T, bool kShared>
HWY_INLINE void multiply_by_phases(const PhaseStage& stage, const T* table, T* psi) {
  const std::size_t mask = low_bits(stage.tree.bits());
  std::size_t at = 0;
  for (std::uint32_t i = 0, count = stage.amplitudes.count; i < count;
       at ^= stage.amplitudes.step(i++) * kEntry<T>) {
    store_entry(times(load_entry(psi + at), phase_at<T, kShared>(table, i & mask)), psi + at);
  }
}

/// Undoes the phases in both states, and leaves Im(conj(lambda) psi) for each entry of the table in the
/// weights.
template <class T, bool kShared>
HWY_INLINE void divide_by_phases(const PhaseStage& stage, const T* table, const Tile<T>& tile) {
  T* const psis = tile.psi;
  T* const lambdas = tile.lambda;
  T* const weights = kShared ? tile.stored_phases + stage.stored_at : tile.weights;
  const auto squared_scale = tile.scale * tile.scale;
  const std::size_t mask = low_bits(stage.tree.bits());
  std::size_t at = 0;
  for (std::uint32_t i = 0, count = stage.amplitudes.count; i < count;
       at ^= stage.amplitudes.step(i++) * kEntry<T>) {
    const Complex<T> phase = phase_at<T, kShared>(table, i & mask);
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
HWY_NOINLINE void phases_forward(const PhaseStage& stage, Tile<T>& tile) {
  T* const table = stored_table(stage, tile);
  if (stage.table == PhaseTable::shared) return multiply_by_phases<T, true>(stage, table, tile.psi);
  build_table(stage, tile, table);
  multiply_by_phases<T, false>(stage, table, tile.psi);
}

template <class T>
HWY_NOINLINE void phases_backward(const PhaseStage& stage, Tile<T>& tile) {
  T* const table = stored_table(stage, tile);
  if (stage.table == PhaseTable::rebuilt) build_table(stage, tile, table);
  if (stage.table == PhaseTable::shared) return divide_by_phases<T, true>(stage, table, tile);
  divide_by_phases<T, false>(stage, table, tile);
  fold_weights(stage.tree, tile, tile.weights);
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
