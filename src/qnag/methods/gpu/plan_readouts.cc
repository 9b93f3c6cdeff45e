// Covers the flips of the readouts with few tiles, since each tile is one more trip through the state.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "qnag/methods/gpu/tile.h"
#include "qnag/methods/state_vector/stages.h"

namespace qnag::gpu {
namespace {

using Group = ReadoutTerms::Group;
using Term = ReadoutTerms::Term;

// Each group goes to the first tile that holds its flip.
std::vector<std::pair<Tile, std::vector<Group>>> cover(std::vector<Group> waiting, int bits, int line_bits,
                                                       const Shape& shape) {
  std::vector<std::pair<Tile, std::vector<Group>>> tiles;
  const int fixed = std::min(bits, line_bits);
  do {
    Span needed;
    for (int i = 0; i < fixed; ++i) needed.insert(bit(i));
    for (auto group = waiting.begin(); group != waiting.end() && needed.dimension() < shape.tile_bits;
         ++group)
      needed.insert(group->flip & ~low_bits(fixed));
    const Tile tile(needed, bits, bits, shape);
    const auto taken =
        std::ranges::stable_partition(waiting, [&](const Group& g) { return !tile.contains(g.flip); });
    tiles.emplace_back(tile, std::vector(taken.begin(), taken.end()));
    waiting.erase(taken.begin(), taken.end());
  } while (!waiting.empty());
  return tiles;
}

// Writes the groups of one pass. Neighbouring groups of one readout share a slot, which the last one fills.
class GroupWriter {
 public:
  GroupWriter(DevicePlan& plan, const Tile& tile)
      : plan_(plan), tile_(tile), workers_(tile.resting_workers()), members_(tile.resting_members()) {}

  void write(const Group& group, std::span<const Term> terms) {
    std::map<Mask, std::vector<Term>> by_pattern;
    for (const Term& term : terms) by_pattern[restrict_to(term.signs, members_)].push_back(term);
    for (auto& [pattern, alike] : by_pattern) {
      std::ranges::stable_sort(alike, {}, &Term::readout);
      ReadoutGroup written{.flip = static_cast<unsigned short>(tile_.place_of(group.flip)),
                           .pattern = static_cast<unsigned char>(pattern),
                           .is_imaginary = group.swaps_parts};
      for (const Term& term : alike) {
        if (written.is_like_last == 0 || term.readout != written.readout ||
            plan_.groups.back().terms == kMaxTerms) {
          written.readout = term.readout;
          open_group(written);
          written.is_like_last = 1;
        }
        plan_.readout_terms.push_back(
            {term.weight, static_cast<unsigned>(restrict_to(term.signs, workers_))});
        ++plan_.groups.back().terms;
      }
      plan_.effort.multiply_adds += std::ldexp(2, plan_.row_bits());
    }
  }

 private:
  static constexpr auto kMaxTerms = std::numeric_limits<decltype(ReadoutGroup::terms)>::max();

  void open_group(ReadoutGroup group) {
    const bool shares_slot = plan_.passes.back().slots > 0 && plan_.slot_readouts.back() == group.readout;
    const unsigned slot = add_to_last_pass(plan_, plan_.groups.size(), shares_slot ? 0 : 1);
    group.slot = shares_slot ? std::exchange(plan_.groups.back().slot, kNoSlot) : slot;
    if (!shares_slot) plan_.slot_readouts.push_back(group.readout);
    group.first_term = plan_.readout_terms.size();
    plan_.groups.push_back(group);
  }

  DevicePlan& plan_;
  const Tile& tile_;
  std::vector<Mask> workers_;
  std::vector<Mask> members_;
};

}  // namespace

void plan_readouts(DevicePlan& plan, std::span<const PauliSum> readouts) {
  ReadoutTerms grouped = group_readout_terms(plan.support, 0, readouts);
  std::ranges::stable_sort(grouped.groups, {}, &Group::flip);
  // Half lines move a little more slowly, but leave the tile one more direction.
  auto tiles = cover(grouped.groups, plan.row_bits(), plan.shape.line_bits, plan.shape);
  if (auto others = cover(grouped.groups, plan.row_bits(), plan.shape.line_bits - 1, plan.shape);
      others.size() < tiles.size())
    tiles = std::move(others);
  plan.effort.amplitudes_moved += std::ldexp(3 * static_cast<double>(tiles.size()) - 1, plan.row_bits());

  plan.measuring.first = plan.passes.size();
  for (const auto& [tile, groups] : tiles) {
    plan.passes.push_back(tile.tiling());
    GroupWriter writer(plan, tile);
    for (const Group& group : groups)
      writer.write(group, std::span(grouped.terms).subspan(group.first, group.end - group.first));
  }

  plan.applying.first = plan.measuring.end = plan.passes.size();
  for (unsigned pass = plan.measuring.first; pass < plan.measuring.end; ++pass) {
    plan.passes.push_back(plan.passes[pass]);
    plan.passes.back().slots = pass + 1 == plan.measuring.end ? 1 : 0;
  }
  plan.applying.end = plan.passes.size();
}

}  // namespace qnag::gpu
