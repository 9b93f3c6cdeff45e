// One rotation with controls. It visits only the vectors in which some lane meets them.

#if defined(QNAG_CONTROLLED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_CONTROLLED_INL_H
#undef QNAG_CONTROLLED_INL_H
#else
#define QNAG_CONTROLLED_INL_H
#endif

#include <cstdint>

#include "qnag/methods/state_vector/kernels/turns-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

/// Rotates the pairs reached from `start`, in the lanes where `active` is 1 and not 0.
template <class T, bool kBackward, bool kWithinLanes>
HWY_INLINE void rotate_pairs(const ControlledStage& stage, const Tile<T>& tile, TileIndex start,
                             Vec<T> active) {
  const Turn& turn = stage.turn;
  const auto cos = hn::MulAdd(tile.cos(turn.angle), active, splat<T>(1) - active);
  const LaneFlip<T> flip_lanes(turn.lane_flip);
  const std::size_t flip = turn.flip * kLanes<T>;
  T* const psi = tile.psi;
  auto total = splat<T>(0);
  for (std::uint32_t block = 0; block < stage.blocks.count; start ^= stage.blocks.step(block++)) {
    const bool is_negated = parity(start & turn.check);
    const auto sin = negated_if<T>(is_negated != kBackward, tile.sin(turn.angle) * active);
    const auto rotate = [&](T* state, std::size_t at) HWY_ATTR {
      const Complex<T> old{load(state + at), flip_lanes(load(state + (at ^ flip)))};
      store(hn::MulAdd(sin, old.im, cos * old.re), state + at);
      if constexpr (!kWithinLanes)
        store(flip_lanes(hn::NegMulAdd(sin, old.re, cos * old.im)), state + (at ^ flip));
      return old;
    };
    auto overlap = splat<T>(0);
    std::size_t at = start * kLanes<T>;
    for (std::uint32_t i = 0, count = stage.pairs.count; i < count; at ^= stage.pairs.step(i++) * kLanes<T>) {
      const auto [psi_u, psi_v] = rotate(psi, at);
      if constexpr (kBackward) {
        const auto [lambda_u, lambda_v] = rotate(psi + kToLambda<T>, at);
        overlap += kWithinLanes ? lambda_u * psi_v : hn::MulSub(lambda_u, psi_v, lambda_v * psi_u);
      }
    }
    total += negated_if<T>(is_negated, overlap);
  }
  if constexpr (kBackward) tile.add_gradient(turn.angle, total * active);
}

/// A control that looks at the lane picks other vectors in each, so lanes that agree go together.
template <class T, bool kBackward>
HWY_INLINE void rotate_where_met(const ControlledStage& stage, const Tile<T>& tile) {
  const hn::RebindToSigned<Tag<T>> numbers;
  using Number = hwy::MakeSigned<T>;
  const auto is_odd = [&](const SpectatorParity& check) HWY_ATTR {
    return hn::VecFromMask(
        numbers, hn::RebindMask(numbers, lane_signs<T>(check.lanes, parity(tile.origin & check.tile) !=
                                                                        check.flip) < splat<T>(0)));
  };
  auto starts = hn::Zero(numbers);  // negative in a lane that is idle or done
  for (const auto& control : stage.local_controls)
    starts = hn::Xor(starts,
                     hn::And(is_odd(control.unmet), hn::Set(numbers, static_cast<Number>(control.offset))));
  for (const auto& control : stage.spectator_controls) starts = hn::Or(starts, is_odd(control));
  for (Number start = 0; (start = hn::GetLane(hn::MaxOfLanes(numbers, starts))) >= 0;) {
    const auto agree = starts == hn::Set(numbers, start);
    starts = hn::Or(starts, hn::VecFromMask(numbers, agree));
    const auto active = hn::IfThenElseZero(hn::RebindMask(Tag<T>(), agree), splat<T>(1));
    stage.turn.flip == 0
        ? rotate_pairs<T, kBackward, true>(stage, tile, static_cast<TileIndex>(start), active)
        : rotate_pairs<T, kBackward, false>(stage, tile, static_cast<TileIndex>(start), active);
  }
}

template <class T>
HWY_NOINLINE void run_forward(const ControlledStage& stage, Tile<T>& tile) {
  tile.grow_to(stage.bits);
  rotate_where_met<T, false>(stage, tile);
}

template <class T>
HWY_NOINLINE void run_backward(const ControlledStage& stage, Tile<T>& tile) {
  rotate_where_met<T, true>(stage, tile);
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
