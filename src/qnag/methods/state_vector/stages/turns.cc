#include <algorithm>
#include <bit>
#include <tuple>

#include "qnag/methods/state_vector/stages.h"

namespace qnag {
namespace {

int bits_after(const Turn& turn, int bits) {
  return std::max(bits, static_cast<int>(std::bit_width(turn.flip >> 1U)));
}

// Two walks that together reach one vector of each group, along the kernel of `signs`, which has no checks
// yet. The inner changes no turn's sign.
std::pair<Walk, Walk> walk_groups(std::span<const Turn> turns, TileDualBasis signs) {
  IndependentFlips reached;
  for (const Turn& turn : turns) {
    reached.insert(turn.flip);
    signs.add(turn.check);
  }
  const auto is_reached = [&](Mask direction) { return !reached.insert(direction); };
  signs.kernel.erase_if(is_reached);
  signs.duals.erase_if(is_reached);
  return {Walk(signs.duals), Walk(signs.kernel)};
}

bool negates(const Turn& one, const Turn& other) {
  return parity((one.flip & other.check) ^ (one.lane_flip & other.angle.sign.lanes));
}

// By the signs alone.
SweepKind kind_of(std::span<const Turn> turns) {
  if (turns[0].flip == 0) return SweepKind::within_lanes;
  std::size_t negations = 0;
  for (const Turn& one : turns) {
    for (const Turn& other : turns) negations += &one != &other && negates(one, other) ? 1 : 0;
  }
  return negations == 0                                   ? SweepKind::uniform
         : negations == turns.size() * (turns.size() - 1) ? SweepKind::alternating
                                                          : SweepKind::any;
}

// Whether one more turn, which would fill all the registers, may join the sweep. It is tried in the next
// slot.
bool may_fill_registers(Sweep& sweep, const Turn& last, bool is_backward, const Kernels& kernels) {
  constexpr std::size_t kCacheWayBytes = 4096;
  constexpr std::size_t kMinCacheWays = 8;
  sweep.turns[sweep.size] = last;
  const std::span turns = std::span(sweep.turns).first(sweep.size + 1);
  const auto keeps_cache_set = [&](const Turn& turn) {
    return turn.flip * kernels.vector_bytes % kCacheWayBytes == 0;
  };
  if (bit(sweep.size + 1) > kMinCacheWays && std::ranges::all_of(turns, keeps_cache_set)) return false;
  return !is_backward || kind_of(turns) != SweepKind::any;
}

// Before it, entries from 2^bits on are zero.
void finish_sweep(Sweep& sweep, int bits, const Kernels& kernels) {
  const std::span turns = std::span(sweep.turns).first(sweep.size);

  bool is_growing = true;
  sweep.bits = bits;
  for (int r = 0; r < sweep.size; ++r) {
    is_growing = is_growing && bits_after(turns[r], sweep.bits) == sweep.bits + 1;
    sweep.bits = bits_after(turns[r], sweep.bits);
    for (unsigned m = 0; m < 1U << r; ++m)
      sweep.members[m + (1U << r)] = sweep.members[m] ^ (turns[r].flip * kernels.vector_bytes);

    sweep.crosses_lanes = sweep.crosses_lanes || turns[r].lane_flip != 0;
    unsigned negating = 0;
    for (int s = 0; s < sweep.size; ++s) negating |= s != r && negates(turns[s], turns[r]) ? 1U << s : 0;

    for (unsigned pair = 0; pair < 1U << (sweep.size - 1); ++pair)
      sweep.negated_pairs[r] |= parity(first_of_pair(r, pair) & negating) ? 1U << pair : 0;
  }
  sweep.kind = is_growing ? SweepKind::growing : kind_of(turns);
  const int walked_bits = is_growing ? bits : sweep.bits;
  std::tie(sweep.blocks, sweep.groups) = walk_groups(turns, TileDualBasis(walked_bits + 1));
}

struct PlacedTurn {
  Pauli pauli;
  Turn turn;
};
using Waiting = const PlacedTurn*;

// Turns that flip no vector but for its part cannot share a sweep, so each sweep takes one if it can.
void bring_part_flip_to_end(std::vector<Waiting>& waiting) {
  constexpr std::ptrdiff_t kReach = 20;
  const auto end = waiting.rbegin() + std::min(kReach, std::ssize(waiting));
  const auto flips_part = [](Waiting each) { return each->turn.flip == 1; };
  const auto found = std::find_if(waiting.rbegin(), end, flips_part);
  if (std::count_if(found, end, flips_part) > 1 && std::all_of(waiting.rbegin(), found, [&](Waiting later) {
        return later->pauli.commutes_with((*found)->pauli);
      }))
    std::rotate(waiting.rbegin(), found, std::next(found));
}

// Takes the last turn, and those that can move to its side and share its sweep.
void take_last_sweep(std::vector<Waiting>& waiting, bool is_backward, const Kernels& kernels, Sweep& sweep) {
  const auto sweeps_left = (std::ssize(waiting) + kernels.sweep_turns - 1) / kernels.sweep_turns;
  const auto size = (std::ssize(waiting) + sweeps_left - 1) / sweeps_left;  // so that none is very short

  constexpr std::size_t kMaxPassed = 12;
  bring_part_flip_to_end(waiting);
  const bool is_within_lanes = waiting.back()->turn.flip == 0;
  IndependentFlips flips;
  std::array<Waiting, kMaxPassed> passed{};
  std::size_t passed_count = 0;
  for (; !waiting.empty() && sweep.size < size && passed_count < kMaxPassed; waiting.pop_back()) {
    const PlacedTurn& next = *waiting.back();
    const bool is_free = std::all_of(passed.begin(), passed.begin() + passed_count,
                                     [&](Waiting later) { return later->pauli.commutes_with(next.pauli); });
    const auto has_room = [&] {
      return sweep.size + 1 < kernels.sweep_turns ||
             may_fill_registers(sweep, next.turn, is_backward, kernels);
    };
    if (is_free && has_room() && (is_within_lanes ? next.turn.flip == 0 : flips.insert(next.turn.flip))) {
      sweep.turns[sweep.size++] = next.turn;
    } else {
      passed[passed_count++] = &next;
    }
  }
  while (passed_count > 0) waiting.push_back(passed[--passed_count]);
  std::reverse(sweep.turns.begin(), sweep.turns.begin() + sweep.size);
}

// From the end, so that a short sweep comes while a growing state is smallest.
std::vector<Sweep> split_into_sweeps(std::span<const PlacedTurn> turns, bool is_backward,
                                     const Kernels& kernels, int bits) {
  std::vector<Waiting> waiting(turns.size());
  std::ranges::transform(turns, waiting.begin(), [](const PlacedTurn& each) { return &each; });
  std::vector<Sweep> sweeps;
  sweeps.reserve(turns.size() / (kernels.sweep_turns - 1) + 1);
  while (!waiting.empty()) take_last_sweep(waiting, is_backward, kernels, sweeps.emplace_back());
  std::ranges::reverse(sweeps);
  for (Sweep& sweep : sweeps) {
    finish_sweep(sweep, bits, kernels);
    bits = sweep.bits;
  }
  return sweeps;
}

}  // namespace

TurnStage turn_stage(TileSpace& space, const Step& step, const Kernels& kernels, int& bits) {
  std::vector<PlacedTurn> all;
  all.reserve(step.rotations.size());
  for (const Rotation* rotation : step.rotations) all.push_back({rotation->pauli, space.turn_of(*rotation)});
  TurnStage stage{split_into_sweeps(all, false, kernels, bits)};
  const auto serves_backward = [&](const Sweep& sweep) {
    return sweep.size < kernels.sweep_turns ||
           kind_of(std::span(sweep.turns).first(sweep.size)) != SweepKind::any;
  };
  if (space.plan().goes_back && !std::ranges::all_of(stage.forward, serves_backward))
    stage.other_backward = split_into_sweeps(all, true, kernels, bits);
  bits = stage.forward.back().bits;
  return stage;
}

ControlledStage controlled_stage(TileSpace& space, const Rotation& rotation, int& bits) {
  ControlledStage stage{.turn = space.turn_of(rotation)};
  stage.bits = bits = bits_after(stage.turn, bits);
  TileDualBasis checks(bits + 1);
  std::vector<SpectatorParity> unmet;  // of each independent check
  const auto add_control = [&](Mask check, SpectatorParity rest) {
    if (checks.add(check)) return unmet.push_back(rest);
    // Within the tile it repeats earlier controls; what it adds to them is a condition on the spectators and
    // the lane.
    for_each_bit(restrict_to(check, checks.duals), [&](int i) {
      rest = {rest.tile ^ unmet[i].tile, static_cast<std::uint8_t>(rest.lanes ^ unmet[i].lanes),
              rest.flip != unmet[i].flip};
    });
    stage.spectator_controls.push_back(rest);
  };
  for (const Control& control : rotation.controls)
    add_control(space.vector_check(control.check), space.spectator_parity(control.check, control.value));
  if (stage.turn.flip != 0)
    add_control(std::bit_floor(stage.turn.flip), {});  // visit one vector of each pair
  for (std::size_t i = 0; i < unmet.size(); ++i)
    stage.local_controls.push_back({static_cast<TileIndex>(checks.duals[i]), unmet[i]});
  checks.duals = {};
  std::tie(stage.blocks, stage.pairs) = walk_groups(std::array{Turn{.check = stage.turn.check}}, checks);
  return stage;
}

}  // namespace qnag
