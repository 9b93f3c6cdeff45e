// The fallback: one rotation about any Pauli product, with any controls. It visits only the amplitudes that
// meet the controls.

#if defined(QNAG_GENERAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_GENERAL_INL_H
#undef QNAG_GENERAL_INL_H
#else
#define QNAG_GENERAL_INL_H
#endif

#include <cstdint>

#include "qnag/engine/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// (u, v) <- (c u - s v, c v + s u) in one state; with lambda, in both, adding to the overlap first.
template <class T, bool kBackward>
HWY_INLINE void turn_pair(T* psi, T* lambda, std::size_t u, std::size_t v, Vec<T> cos, Vec<T> sin,
                          Vec<T>& overlap) {
  const auto psi_u = load(psi + u);
  const auto psi_v = load(psi + v);
  store(hn::NegMulAdd(sin, psi_v, cos * psi_u), psi + u);
  store(hn::MulAdd(sin, psi_u, cos * psi_v), psi + v);
  if constexpr (kBackward) {
    const auto lambda_u = load(lambda + u);
    const auto lambda_v = load(lambda + v);
    overlap = hn::NegMulAdd(lambda_u, psi_v, hn::MulAdd(lambda_v, psi_u, overlap));
    store(hn::NegMulAdd(sin, lambda_v, cos * lambda_u), lambda + u);
    store(hn::MulAdd(sin, lambda_u, cos * lambda_v), lambda + v);
  }
}

/// Rotates the pairs reached from `start`, in the lanes where `active` is 1 and not 0.
template <class T, bool kBackward>
HWY_INLINE void rotate_pairs(const GeneralStage& stage, const Tile<T>& tile, TileIndex start, Vec<T> active) {
  static constexpr T kSigns[] = {1, -1};
  const auto cos = hn::MulAdd(tile.cos(stage.angle), active, splat<T>(1) - active);
  const auto sin = tile.sin(stage.angle) * (kBackward ? hn::Neg(active) : active);
  T* const psi = tile.psi;
  T* const lambda = tile.lambda;
  const std::size_t flip = stage.flip * kEntry<T>;
  const std::size_t signs = stage.signs * kEntry<T>;
  // Offsets of the parts that turn together, as in a layer.
  const std::size_t first_u = stage.real ? 0 : kLanes<T>;
  const std::size_t second_flip = stage.real ? 0 : flip;
  auto total = splat<T>(0);
  std::size_t at = start * kEntry<T>;
  for (std::uint32_t i = 0, count = stage.pairs.count; i < count; at ^= stage.pairs.step(i++) * kEntry<T>) {
    const auto sign = splat<T>(kSigns[parity(at & signs) ? 1 : 0]);
    auto overlap = splat<T>(0);
    turn_pair<T, kBackward>(psi, lambda, at + first_u, at ^ flip, cos, sin * sign, overlap);
    if (flip != 0) {
      turn_pair<T, kBackward>(psi, lambda, (at ^ second_flip) + kLanes<T>,
                              (at ^ flip ^ second_flip) + kLanes<T> - first_u, cos, sin * sign, overlap);
    }
    total = hn::MulAdd(overlap, sign, total);
  }
  if constexpr (kBackward) tile.add_gradient(stage.angle, total * active);
}

/// A control that looks at spectators picks other amplitudes in each lane, so lanes that agree go together.
template <class T, bool kBackward>
HWY_NOINLINE void general_rotation(const GeneralStage& stage, Tile<T>& tile) {
  if constexpr (!kBackward) tile.grow_to(stage.bits);
  constexpr TileIndex kIdle = ~TileIndex{0};
  const auto is_odd = [&](const SpectatorParity& check, std::size_t lane) {
    return parity((tile.origin & check.tile) ^ (lane & check.lanes)) != check.flip;
  };
  TileIndex starts[kLanes<T>] = {};
  for (std::size_t lane = 0; lane < kLanes<T>; ++lane) {
    for (const auto& control : stage.local_controls)
      starts[lane] ^= is_odd(control.unmet, lane) ? control.offset : 0;
    for (const auto& control : stage.spectator_controls) starts[lane] |= is_odd(control, lane) ? kIdle : 0;
  }
  for (const TileIndex start : starts) {
    if (start == kIdle) continue;
    T active[kLanes<T>];
    for (std::size_t lane = 0; lane < kLanes<T>; ++lane) {
      active[lane] = starts[lane] == start ? 1 : 0;
      if (starts[lane] == start) starts[lane] = kIdle;
    }
    rotate_pairs<T, kBackward>(stage, tile, start, load(active));
  }
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
