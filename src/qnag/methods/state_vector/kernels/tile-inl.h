// A tile, and the signs and angles that its kernels read.

#if defined(QNAG_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_TILE_INL_H
#undef QNAG_TILE_INL_H
#else
#define QNAG_TILE_INL_H
#endif

#include "qnag/methods/state_vector/kernels/kernels.h"
#include "qnag/numerics/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// A tile on its way through the stages of a pass.
template <class T>
struct Tile {
  T* psi;
  T* lambda;
  T* phases;
  T* stored_phases;
  T* weights;
  T* gradients;
  const T* angle_table;
  bool has_signs;  ///< false with rows in lanes

  Mask origin;   ///< the state's index of its first entry
  int bits;      ///< entries from 2^bits on stand for zeros, whatever they hold
  Vec<T> scale;  ///< the true amplitudes of both states are the stored ones times this

  HWY_INLINE Vec<T> with_sign(Vec<T> value, const SpectatorParity& sign) const {
    return has_signs ? value * lane_signs<T>(sign.lanes, parity(origin & sign.tile) != sign.flip) : value;
  }
  HWY_INLINE Vec<T> table(const SignedAngle& angle, std::size_t column) const {
    return load(angle_table + (angle.index * kVectorsPerAngle + column) * kLanes<T>);
  }
  HWY_INLINE Vec<T> cos(const SignedAngle& angle) const { return table(angle, 0); }
  HWY_INLINE Vec<T> sin(const SignedAngle& angle) const { return with_sign(table(angle, 1), angle.sign); }
  HWY_INLINE Vec<T> tan(const SignedAngle& angle) const { return with_sign(table(angle, 2), angle.sign); }

  /// The derivative by the angle of exp(-i angle P / 2) is Im <lambda|P|psi>, here from stored amplitudes.
  HWY_INLINE void add_gradient(const SignedAngle& angle, Vec<T> overlap) const {
    add_gradient(angle, overlap, scale);
  }
  HWY_INLINE void add_gradient(const SignedAngle& angle, Vec<T> overlap, Vec<T> its_scale) const {
    T* const sum = gradients + angle.index * kLanes<T>;
    store(hn::MulAdd(overlap, with_sign(its_scale * its_scale, angle.sign), load(sum)), sum);
  }

  HWY_INLINE void grow_to(int new_bits) {
    if (new_bits <= bits) return;
    for (std::size_t at = kEntry<T> << bits; at < kEntry<T> << new_bits; at += kEntry<T>) {
      store_entry<T>({splat<T>(0), splat<T>(0)}, psi + at);
    }
    bits = new_bits;
  }
};

template <class T>
HWY_INLINE Tile<T> make_tile(const Scratch& scratch, const void* angle_table, const Pass& pass, Mask origin,
                             int bits) {
  return {static_cast<T*>(scratch.psi),
          static_cast<T*>(scratch.lambda),
          static_cast<T*>(scratch.phases),
          static_cast<T*>(scratch.stored_phases),
          static_cast<T*>(scratch.weights),
          static_cast<T*>(scratch.gradients),
          static_cast<const T*>(angle_table),
          !pass.rows_in_lanes,
          origin,
          bits,
          splat<T>(1)};
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
