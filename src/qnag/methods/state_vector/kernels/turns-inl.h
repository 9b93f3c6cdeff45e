// Rotations in tangent form: psi <- psi + t (-i P psi), with the cosines left in the tile's scale. That is
// one multiply-add for each number, half of what a plain rotation takes. The derivative by the angle is
// lambda . (-i P psi).

#if defined(QNAG_TURNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_TURNS_INL_H
#undef QNAG_TURNS_INL_H
#else
#define QNAG_TURNS_INL_H
#endif

#include <bit>
#include <utility>

#include "qnag/methods/state_vector/kernels/scratch_layout.h"
#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

constexpr int kSweepTurns = kVectorRegisters == 32 ? 4 : 3;

template <class T>
constexpr std::size_t kVectorBytes = kLanes<T> * sizeof(T);

/// A lambda lies this many numbers after its psi.
template <class T>
constexpr std::size_t kToLambda = kLambdaDistance * kLanes<T>;

template <class T>
HWY_INLINE T* flipped(T* vector, std::size_t bytes) {
  return std::bit_cast<T*>(std::bit_cast<std::uintptr_t>(vector) ^ bytes);
}

/// The vectors that kSize turns connect. In registers, their lanes are flipped so that partners lie side by
/// side.
template <class T, int kSize, bool kCrossesLanes>
class Group {
 public:
  static constexpr unsigned kMembers = 1U << kSize;

  HWY_INLINE explicit Group(const Sweep& sweep) : sweep_(sweep) {
    unsigned lane_flips[kMembers] = {};
    HWY_UNROLL(16)
    for (unsigned m = 1; m < kMembers; ++m) {
      const Turn& turn = sweep.turns[std::countr_zero(m)];
      if constexpr (kCopiesFlips) flips_[m] = sweep.members[m];
      lane_flips[m] = lane_flips[m & (m - 1)] ^ turn.lane_flip;
      if constexpr (kCrossesLanes) lanes_[m] = LaneFlip<T>(lane_flips[m]);
    }
  }

  /// `first` is member 0 of psi, and `state` is 0 for psi or kToLambda.
  HWY_INLINE Vec<T> read(T* first, std::size_t state, unsigned member) const {
    return in_order(member, load(flipped(first, flip_of(member)) + state));
  }
  HWY_INLINE void read_all(T* first, std::size_t state, Vec<T>* values) const {
    HWY_UNROLL(16)
    for (unsigned m = 0; m < kMembers; ++m) values[m] = read(first, state, m);
  }
  HWY_INLINE void write(const Vec<T>* values, T* first, std::size_t state, unsigned count = kMembers) const {
    HWY_UNROLL(16)
    for (unsigned m = 0; m < count; ++m) store(in_order(m, values[m]), flipped(first, flip_of(m)) + state);
  }

 private:
  HWY_INLINE Vec<T> in_order(unsigned member, Vec<T> value) const {
    return kCrossesLanes && member != 0 ? lanes_[member](value) : value;
  }

  // With more members, the compiler would store all their addresses, and stores are what limits a sweep.
  static constexpr bool kCopiesFlips = kMembers <= 8;
  [[nodiscard]] HWY_INLINE std::size_t flip_of(unsigned member) const {
    return kCopiesFlips || member == 0 ? flips_[member] : sweep_.members[member];
  }

  const Sweep& sweep_;
  std::size_t flips_[kMembers] = {};
  LaneFlip<T> lanes_[kMembers];
};

/// What a block needs of each turn's pairs: its signed tangents, and sums for its overlap. If the turns
/// commute, one of each serves all the pairs. Pair k is pair k % kPairs of turn k / kPairs.
template <class T, int kSize, SweepKind kKind>
class Pairs {
 public:
  static constexpr bool kCommute = kKind == SweepKind::uniform || kKind == SweepKind::alternating;

  static constexpr unsigned kPairs = 1U << (kSize - 1);
  static constexpr unsigned kCount = kSize * kPairs;

  HWY_INLINE Pairs(const Sweep& sweep, const Tile<T>& tile, TileIndex start, bool undoes) {
    HWY_UNROLL(4)
    for (int r = 0; r < kSize; ++r) {
      negated_[r] =
          (kCommute ? 0U : sweep.negated_pairs[r]) ^ (parity(start & sweep.turns[r].check) ? ~0U : 0U);
      const auto tangent = tile.tan(sweep.turns[r].angle);
      HWY_UNROLL(8)
      for (unsigned k = r * kPairs; k < (r + 1) * kPairs; k += kSharing) {
        tangents_[k / kSharing] = negated_if<T>(is_negated(k) != undoes, tangent);
        for (Vec<T>& sum : overlaps_[k / kSharing]) sum = splat<T>(0);
      }
    }
  }

  HWY_INLINE void turn(unsigned k, Vec<T>* values) const {
    Vec<T>& u = values[gains(k / kPairs, first(k)) ? first(k) : second(k)];
    Vec<T>& v = values[gains(k / kPairs, first(k)) ? second(k) : first(k)];
    const auto old_u = u;
    u = hn::MulAdd(tangents_[k / kSharing], v, old_u);
    v = hn::NegMulAdd(tangents_[k / kSharing], old_u, v);
  }
  HWY_INLINE void turn_all(Vec<T>* values) const {
    HWY_UNROLL(32)
    for (unsigned k = 0; k < kCount; ++k) turn(k, values);
  }

  /// A turn that doubles the state has only these pairs, and before it their second members are zero.
  static constexpr bool is_reached(unsigned k) { return first(k) < 1U << (k / kPairs); }
  HWY_INLINE void grow(unsigned k, Vec<T>* values) const {
    values[second(k)] = hn::Neg(tangents_[k / kSharing]) * values[first(k)];
  }

  /// Of one member of lambda, for one turn.
  HWY_INLINE void add_overlap(int turn, unsigned member, Vec<T> lambda, const Vec<T>* psis) {
    const unsigned pair = (member & low_bits(turn)) | (member >> (turn + 1) << turn);
    Vec<T>& sum = overlaps_[(turn * kPairs + pair) / kSharing][(member >> turn) % kChains];
    const auto partner = psis[member ^ (1U << turn)];
    sum = gains(turn, member) ? hn::MulAdd(lambda, partner, sum) : hn::NegMulAdd(lambda, partner, sum);
  }
  /// The pair's overlap is read just before it is undone in both states.
  HWY_INLINE void undo(unsigned k, Vec<T>* psis, Vec<T>* lambdas) {
    for (const unsigned member : {first(k), second(k)})
      add_overlap(static_cast<int>(k / kPairs), member, lambdas[member], psis);
    turn(k, psis);
    turn(k, lambdas);
  }

  HWY_INLINE void add_overlaps_to(Vec<T>* totals) const {
    HWY_UNROLL(32)
    for (unsigned k = 0; k < kCount; k += kSharing) {
      const Vec<T>* const sums = overlaps_[k / kSharing];
      if (kKind != SweepKind::growing || is_reached(k))
        totals[k / kPairs] +=
            negated_if<T>(is_negated(k), kChains == 1 ? sums[0] : sums[0] + sums[kChains - 1]);
    }
  }

  static constexpr unsigned first(unsigned k) {
    return first_of_pair(static_cast<int>(k / kPairs), k % kPairs);
  }
  static constexpr unsigned second(unsigned k) { return first(k) | (1U << (k / kPairs)); }

 private:
  /// Whether a member takes its partner with the tangent's sign, and not the other.
  static constexpr bool gains(unsigned turn, unsigned member) {
    return !parity(kKind == SweepKind::alternating ? member : member & (1U << turn));
  }

  static constexpr unsigned kSharing = kCommute ? kPairs : 1;
  // With few turns, one sum for each would leave the processor waiting on it.
  static constexpr unsigned kChains = kCommute && kSize < kSweepTurns ? 2 : 1;
  [[nodiscard]] HWY_INLINE bool is_negated(unsigned k) const {
    return ((negated_[k / kPairs] >> (k % kPairs)) & 1U) != 0;
  }

  unsigned negated_[kSize];
  Vec<T> tangents_[kCount / kSharing];
  Vec<T> overlaps_[kCount / kSharing][kChains];
};

template <class T, int kSize, class Members>
HWY_INLINE void undo_group(const Members& group, Pairs<T, kSize, SweepKind::any>& pairs, T* at) {
  Vec<T> psis[Members::kMembers];
  Vec<T> lambdas[Members::kMembers];
  group.read_all(at, 0, psis);
  group.read_all(at, kToLambda<T>, lambdas);
  HWY_UNROLL(32)
  for (unsigned done = 0; done < pairs.kCount; ++done) pairs.undo(pairs.kCount - 1 - done, psis, lambdas);
  group.write(psis, at, 0);
  group.write(lambdas, at, kToLambda<T>);
}

/// Turns that commute have all their overlaps read first. Then the states can take the registers one at a
/// time.
template <class T, int kSize, SweepKind kKind, class Members>
HWY_INLINE void undo_group(const Members& group, Pairs<T, kSize, kKind>& pairs, T* at) {
  Vec<T> psis[Members::kMembers];
  Vec<T> lambdas[Members::kMembers];
  group.read_all(at, 0, psis);
  HWY_UNROLL(16)
  for (unsigned m = 0; m < Members::kMembers; ++m) {
    lambdas[m] = group.read(at, kToLambda<T>, m);
    HWY_UNROLL(4)
    for (int r = 0; r < kSize; ++r) pairs.add_overlap(r, m, lambdas[m], psis);
  }
  pairs.turn_all(psis);
  group.write(psis, at, 0);
  if constexpr (kSize == kSweepTurns) group.read_all(at, kToLambda<T>, lambdas);
  pairs.turn_all(lambdas);
  group.write(lambdas, at, kToLambda<T>);
}

template <class T, int kSize, class Members>
HWY_INLINE void grow_group(const Members& group, const Pairs<T, kSize, SweepKind::growing>& pairs, T* at) {
  Vec<T> values[Members::kMembers] = {group.read(at, 0, 0)};
  HWY_UNROLL(32)
  for (unsigned k = 0; k < pairs.kCount; ++k) {
    if (pairs.is_reached(k)) pairs.grow(k, values);
  }
  group.write(values, at, 0);
}

template <class T, int kSize, class Members>
HWY_INLINE void shrink_group(const Members& group, Pairs<T, kSize, SweepKind::growing>& pairs, T* at) {
  Vec<T> psis[Members::kMembers];
  Vec<T> lambdas[Members::kMembers];
  group.read_all(at, 0, psis);
  group.read_all(at, kToLambda<T>, lambdas);
  HWY_UNROLL(32)
  for (unsigned done = 0; done < pairs.kCount; ++done) {
    if (const unsigned k = pairs.kCount - 1 - done; pairs.is_reached(k)) pairs.undo(k, psis, lambdas);
  }
  group.write(psis, at, 0, 1);
  group.write(lambdas, at, kToLambda<T>, 1);
}

/// Going backward, it adds each turn's overlap to `totals`.
template <class T, int kSize, bool kBackward, SweepKind kKind, bool kCrossesLanes>
HWY_INLINE void sweep_groups(const Sweep& sweep, const Tile<T>& tile, Vec<T>* totals) {
  const Group<T, kSize, kCrossesLanes> group(sweep);
  T* const psi = tile.psi;
  TileIndex start = 0;
  const std::uint32_t blocks = kKind == SweepKind::uniform && !kCrossesLanes ? 1 : sweep.blocks.count;
  for (std::uint32_t block = 0; block < blocks; start ^= sweep.blocks.step(block++)) {
    Pairs<T, kSize, kKind> pairs(sweep, tile, start, kBackward);
    T* at = psi + start * kLanes<T>;
    for (std::uint32_t i = 0, count = sweep.groups.count; i < count;
         at = flipped(at, sweep.groups.step(i++) * kVectorBytes<T>)) {
      if constexpr (kKind == SweepKind::growing) {
        kBackward ? shrink_group(group, pairs, at) : grow_group(group, pairs, at);
      } else if constexpr (kBackward) {
        undo_group(group, pairs, at);
      } else {
        Vec<T> values[group.kMembers];
        group.read_all(at, 0, values);
        pairs.turn_all(values);
        group.write(values, at, 0);
      }
    }
    if constexpr (kBackward) pairs.add_overlaps_to(totals);
  }
}

template <class T, int kSize, bool kBackward>
HWY_INLINE void sweep_within_lanes(const Sweep& sweep, const Tile<T>& tile, Vec<T>* totals) {
  TileIndex start = 0;
  for (std::uint32_t block = 0; block < sweep.blocks.count; start ^= sweep.blocks.step(block++)) {
    LaneFlip<T> flips[kSize];
    Vec<T> tangents[kSize];
    Vec<T> overlaps[kSize];
    for (int r = 0; r < kSize; ++r) {
      flips[r] = LaneFlip<T>(sweep.turns[r].lane_flip);
      tangents[r] =
          negated_if<T>(parity(start & sweep.turns[r].check) != kBackward, tile.tan(sweep.turns[r].angle));
      overlaps[r] = splat<T>(0);
    }
    T* const state = tile.psi;
    std::size_t at = start * kLanes<T>;
    for (std::uint32_t i = 0, count = sweep.groups.count; i < count;
         at ^= sweep.groups.step(i++) * kLanes<T>) {
      auto psi = load(state + at);
      auto lambda = kBackward ? load(state + kToLambda<T> + at) : psi;
      HWY_UNROLL(4)
      for (int done = 0; done < kSize; ++done) {
        const int r = kBackward ? kSize - 1 - done : done;
        const auto partner = flips[r](psi);
        overlaps[r] = hn::MulAdd(lambda, partner, overlaps[r]);
        psi = hn::MulAdd(tangents[r], partner, psi);
        lambda = hn::MulAdd(tangents[r], flips[r](lambda), lambda);
      }
      store(psi, state + at);
      if constexpr (kBackward) store(lambda, state + kToLambda<T> + at);
    }
    for (int r = 0; kBackward && r < kSize; ++r)
      totals[r] += negated_if<T>(parity(start & sweep.turns[r].check), overlaps[r]);
  }
}

template <class T>
HWY_NOINLINE void multiply_entries(T* state, int bits, Vec<T> factor) {
  for (std::size_t at = 0; at < kEntry<T> << bits; at += kLanes<T>)
    store(load(state + at) * factor, state + at);
}

/// Stored amplitudes grow as the scale shrinks, fast for angles near pi. So it is multiplied in whenever
/// these cosines would leave too little room for products of two amplitudes.
template <class T, bool kBackward>
HWY_INLINE void make_room(Vec<T> cosines, int bits, Tile<T>& tile) {
  const auto least = splat<T>(std::is_same_v<T, double> ? 1e-80 : 1e-12);
  const auto is_short = hn::Abs(tile.scale * cosines) < least;
  if (HWY_LIKELY(hn::AllFalse(Tag<T>(), is_short))) return;
  // Four angles at pi grow the amplitudes by 1e32 within one sweep, and a float could not hold their
  // overlaps. So they begin smaller, by the cosines to the power 3/8.
  auto size = splat<T>(1);
  if constexpr (kBackward && std::is_same_v<T, float>) {
    const auto fourth_root = hn::Sqrt(hn::Sqrt(hn::Abs(cosines)));
    size = fourth_root * hn::Sqrt(fourth_root);
  }
  const auto factor =
      hn::IfThenElse(is_short, tile.scale * size, splat<T>(1));  // no row changes another's rounding
  multiply_entries(tile.psi, bits, factor);
  if constexpr (kBackward) multiply_entries(tile.lambda, bits, factor);
  tile.scale = hn::IfThenElse(is_short, splat<T>(1) / size, tile.scale);
}

template <class T, int kSize, bool kBackward, SweepKind kKind, bool kCrossesLanes>
HWY_NOINLINE void scale_and_sweep(const Sweep& sweep, Tile<T>& tile) {
  auto cosines = tile.cos(sweep.turns[0].angle);
  for (int r = 1; r < kSize; ++r) cosines *= tile.cos(sweep.turns[r].angle);
  make_room<T, kBackward>(cosines, sweep.bits, tile);
  Vec<T> totals[kSize];
  for (Vec<T>& total : totals) total = splat<T>(0);
  if constexpr (kKind == SweepKind::within_lanes) {
    sweep_within_lanes<T, kSize, kBackward>(sweep, tile, totals);
  } else {
    sweep_groups<T, kSize, kBackward, kKind, kCrossesLanes>(sweep, tile, totals);
  }
  auto scale = tile.scale;
  HWY_UNROLL(4)
  for (int r = kSize - 1; kBackward && r >= 0; --r) {
    tile.add_gradient(sweep.turns[r].angle, totals[r], scale);
    if constexpr (!Pairs<T, kSize, kKind>::kCommute) scale *= tile.cos(sweep.turns[r].angle);
  }
  tile.scale *= cosines;
  // In single precision, one sweep can use up all the room.
  if constexpr (std::is_same_v<T, float>) make_room<T, kBackward>(splat<T>(1), sweep.bits, tile);
}

template <class T, int kSize, bool kBackward, SweepKind kKind>
HWY_INLINE void run_kind(const Sweep& sweep, Tile<T>& tile) {
  sweep.crosses_lanes ? scale_and_sweep<T, kSize, kBackward, kKind, true>(sweep, tile)
                      : scale_and_sweep<T, kSize, kBackward, kKind, false>(sweep, tile);
}

template <class T, bool kBackward, int kSize = kSweepTurns>
HWY_INLINE void run_sweep(const Sweep& sweep, Tile<T>& tile) {
  if constexpr (kSize > 1) {
    if (sweep.size < kSize) return run_sweep<T, kBackward, kSize - 1>(sweep, tile);
  }
  if (sweep.kind == SweepKind::uniform) return run_kind<T, kSize, kBackward, SweepKind::uniform>(sweep, tile);
  if (sweep.kind == SweepKind::growing) return run_kind<T, kSize, kBackward, SweepKind::growing>(sweep, tile);
  if (sweep.kind == SweepKind::within_lanes)
    return scale_and_sweep<T, kSize, kBackward, SweepKind::within_lanes, true>(sweep, tile);
  if constexpr (kSize > 1) {
    if (sweep.kind == SweepKind::alternating)
      return run_kind<T, kSize, kBackward, SweepKind::alternating>(sweep, tile);
  }
  if constexpr (kSize > 1 && (!kBackward || kSize < kSweepTurns))
    run_kind<T, kSize, kBackward, SweepKind::any>(sweep, tile);
}

template <class T>
HWY_INLINE void run_forward(const TurnStage& stage, Tile<T>& tile) {
  for (const Sweep& sweep : stage.forward) {
    if (sweep.kind == SweepKind::growing) tile.bits = sweep.bits;  // it writes all the new entries
    tile.grow_to(sweep.bits);
    run_sweep<T, false>(sweep, tile);
  }
}

template <class T>
HWY_INLINE void run_backward(const TurnStage& stage, Tile<T>& tile) {
  const std::vector<Sweep>& sweeps = stage.backward();
  for (std::size_t i = sweeps.size(); i-- > 0;) run_sweep<T, true>(sweeps[i], tile);
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
