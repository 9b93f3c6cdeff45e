// Layers of rotations in tangent form: (u, v) <- (u - t v, v + t u), with the cosines left in the tile's
// scale. That is one multiply-add for each number, half of what a plain rotation takes.
//
// A real rotation turns the real parts of a pair of amplitudes, and their imaginary parts alike. An
// imaginary one turns the imaginary part (u) of each amplitude with the real part (v) of its partner. Either
// way the 2^n amplitudes that n rotations connect split into two halves that never mix.

#if defined(QNAG_LAYER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_LAYER_INL_H
#undef QNAG_LAYER_INL_H
#else
#define QNAG_LAYER_INL_H
#endif

#include <bit>

#include "qnag/engine/kernels/scratch_layout.h"
#include "qnag/engine/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// Where a sweep finds the 2^kSize members of a group, and which member of each pair is u.
template <class T, int kSize, bool kImaginary>
struct Group {
  static constexpr unsigned kMembers = 1U << kSize;
  static constexpr std::size_t kEntryBytes = kEntry<T> * sizeof(T);
  static constexpr std::size_t kToLambda = kLambdaDistance * kLanes<T>;
  std::size_t flips[kMembers] = {};  // in bytes, which saves a shift for each address
  T* places[kMembers] = {};

  HWY_INLINE explicit Group(const Sweep& sweep) {
    for (unsigned m = 1; m < kMembers; ++m)
      flips[m] = flips[m & (m - 1)] ^ (sweep.flips[std::countr_zero(m)] * kEntryBytes);
  }

  HWY_INLINE void move_to(T* psi, std::size_t at) {
    for (unsigned m = 0; m < kMembers; ++m) {
      places[m] = reinterpret_cast<T*>(reinterpret_cast<std::byte*>(psi) + (at ^ flips[m]));
      asm("" : "+r"(places[m]));  // or GCC works each address out again for every load and store
    }
  }

  static constexpr bool is_imaginary_part(unsigned member, unsigned half) {
    return (kImaginary && parity(member)) != (half == 1);
  }
  static constexpr bool is_u(unsigned member, unsigned half, int rotation) {
    return kImaginary ? is_imaginary_part(member, half) : (member & (1U << rotation)) == 0;
  }

  /// `distance` is 0 for psi and kToLambda for lambda.
  HWY_INLINE void read(std::size_t distance, unsigned half, Vec<T>* values) const {
    for (unsigned m = 0; m < kMembers; ++m)
      values[m] = load(places[m] + distance + (is_imaginary_part(m, half) ? kLanes<T> : 0));
  }
  HWY_INLINE void write(const Vec<T>* values, std::size_t distance, unsigned half) const {
    for (unsigned m = 0; m < kMembers; ++m)
      store(values[m], places[m] + distance + (is_imaginary_part(m, half) ? kLanes<T> : 0));
  }

  static HWY_INLINE void rotate(const Vec<T>* tangents, unsigned half, Vec<T>* values) {
    HWY_UNROLL(3)
    for (int r = 0; r < kSize; ++r) {
      HWY_UNROLL(8)
      for (unsigned u = 0; u < kMembers; ++u) {
        if (!is_u(u, half, r)) continue;
        const unsigned v = u ^ (1U << r);
        const auto old_u = values[u];
        values[u] = hn::NegMulAdd(tangents[r], values[v], old_u);
        values[v] = hn::MulAdd(tangents[r], old_u, values[v]);
      }
    }
  }

  /// Im <lambda|P|psi> is the sum over pairs of lambda_v psi_u - lambda_u psi_v.
  static HWY_INLINE Vec<T> overlap(const Vec<T>* psi, const Vec<T>* lambda, unsigned half, int rotation) {
    const unsigned flip = 1U << rotation;
    const bool first_is_u = is_u(0, half, rotation);
    auto sum = lambda[first_is_u ? flip : 0] * psi[first_is_u ? 0 : flip];
    HWY_UNROLL(8)
    for (unsigned m = 0; m < kMembers; ++m) {
      if (m == (first_is_u ? 0 : flip)) continue;
      sum = is_u(m, half, rotation) ? hn::MulAdd(lambda[m ^ flip], psi[m], sum)
                                    : hn::NegMulAdd(lambda[m ^ flip], psi[m], sum);
    }
    return sum;
  }
};

template <class T, int kSize, bool kImaginary>
HWY_INLINE void sweep_forward(const Sweep& sweep, Tile<T>& tile) {
  Group<T, kSize, kImaginary> group(sweep);
  Vec<T> tangents[kSize];
  for (int r = 0; r < kSize; ++r) tangents[r] = tile.tan(sweep.angles[r]);
  T* const psi = tile.psi;
  std::size_t at = 0;
  for (std::uint32_t i = 0, count = sweep.groups.count; i < count;
       at ^= sweep.groups.step(i++) * group.kEntryBytes) {
    group.move_to(psi, at);
    HWY_UNROLL(2)
    for (unsigned half = 0; half < 2; ++half) {
      Vec<T> values[1U << kSize];
      group.read(0, half, values);
      group.rotate(tangents, half, values);
      group.write(values, 0, half);
    }
  }
}

// The rotations commute, so each one's gradient can be read before any is undone.
template <class T, int kSize, bool kImaginary>
HWY_INLINE void sweep_backward(const Sweep& sweep, Tile<T>& tile) {
  Group<T, kSize, kImaginary> group(sweep);
  Vec<T> tangents[kSize];
  Vec<T> overlaps[kSize];
  for (int r = 0; r < kSize; ++r) {
    tangents[r] = hn::Neg(tile.tan(sweep.angles[r]));
    overlaps[r] = splat<T>(0);
  }
  T* const psi = tile.psi;
  std::size_t at = 0;
  for (std::uint32_t i = 0, count = sweep.groups.count; i < count;
       at ^= sweep.groups.step(i++) * group.kEntryBytes) {
    group.move_to(psi, at);
    HWY_UNROLL(2)
    for (unsigned half = 0; half < 2; ++half) {
      Vec<T> psis[1U << kSize];
      Vec<T> lambdas[1U << kSize];
      group.read(0, half, psis);
      group.read(group.kToLambda, half, lambdas);
      HWY_UNROLL(2)
      for (int r = 0; r < kSize; ++r) overlaps[r] += group.overlap(psis, lambdas, half, r);
      group.rotate(tangents, half, psis);
      group.write(psis, 0, half);
      group.rotate(tangents, half, lambdas);
      group.write(lambdas, group.kToLambda, half);
    }
  }
  for (int r = 0; r < kSize; ++r) tile.add_gradient(sweep.angles[r], overlaps[r]);
}

template <class T>
HWY_NOINLINE void multiply_entries(T* state, int bits, Vec<T> factor) {
  for (std::size_t at = 0; at < kEntry<T> << bits; at += kLanes<T>)
    store(load(state + at) * factor, state + at);
}

/// Takes up a sweep's cosines. Stored amplitudes grow as the scale shrinks, fast for angles near pi, so it
/// is multiplied in while there is still room for one more sweep and for products of two amplitudes.
template <class T>
HWY_INLINE void defer_cosines(const Sweep& sweep, Tile<T>& tile, bool with_lambda) {
  for (int r = 0; r < sweep.size; ++r) tile.scale *= tile.cos(sweep.angles[r]);
  const auto least = splat<T>(std::is_same_v<T, double> ? 1e-50 : 1e-9);
  if (HWY_LIKELY(hn::AllFalse(Tag<T>(), hn::Abs(tile.scale) < least))) return;
  multiply_entries(tile.psi, sweep.bits, tile.scale);
  if (with_lambda) multiply_entries(tile.lambda, sweep.bits, tile.scale);
  tile.scale = splat<T>(1);
}

template <class T, bool kImaginary>
HWY_NOINLINE void layer_forward(const LayerStage& stage, Tile<T>& tile) {
  for (const Sweep& sweep : stage.forward) {
    tile.grow_to(sweep.bits);
    if (sweep.size == 3) sweep_forward<T, 3, kImaginary>(sweep, tile);
    if (sweep.size == 2) sweep_forward<T, 2, kImaginary>(sweep, tile);
    if (sweep.size == 1) sweep_forward<T, 1, kImaginary>(sweep, tile);
    defer_cosines(sweep, tile, false);
  }
}

template <class T, bool kImaginary>
HWY_NOINLINE void layer_backward(const LayerStage& stage, Tile<T>& tile) {
  for (std::size_t i = stage.backward.size(); i-- > 0;) {
    const Sweep& sweep = stage.backward[i];
    if (sweep.size == 2) sweep_backward<T, 2, kImaginary>(sweep, tile);
    if (sweep.size == 1) sweep_backward<T, 1, kImaginary>(sweep, tile);
    defer_cosines(sweep, tile, true);
  }
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
