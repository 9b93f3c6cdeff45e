// Cycles, forward and backward together. A core does two multiply-adds of vectors a cycle, but takes nearly
// three cycles to load a vector and store it again, from either of its own caches. So what counts most is the
// number of trips over a tile.

#include "qnag/methods/state_vector/cost.h"

#include <algorithm>
#include <cmath>

namespace qnag {
namespace {

double cycles_an_entry(const ReadoutTerms& readout) {
  constexpr double kMaxForAGroup = 16;  // it then takes a Walsh transform
  double cycles = 0;
  for (const ReadoutTerms::Group& group : readout.groups)
    cycles += group.is_lone() ? 2.5 : std::min(kMaxForAGroup, 4.0 + group.end - group.first);
  return cycles;
}

double tree_cycles(const PhaseTree& tree) {
  double cycles =
      35 * static_cast<double>(tree.everywhere.size()) + (tree.bits() > 0 ? std::ldexp(10, tree.bits()) : 0);
  for (const PhaseTree& branch : tree.by_top_bit) cycles += tree_cycles(branch);
  return cycles;
}

double sweep_cycles(const Sweep& sweep, double an_entry, double a_turn) {
  const double setting_up =
      a_turn * (sweep.size + sweep.blocks.count * (sweep.kind != SweepKind::any ? 1 : sweep.size));
  return setting_up +
         std::ldexp(an_entry * (sweep.crosses_lanes ? 1.25 : 1) * (sweep.kind != SweepKind::any ? 1 : 1.1),
                    sweep.bits);
}

struct StageCycles {
  double operator()(const TurnStage& stage) const {
    double cycles = 0;
    for (const Sweep& sweep : stage.forward)
      cycles += sweep_cycles(sweep, sweep.kind == SweepKind::growing ? 3 : 6, 10);
    for (const Sweep& sweep : stage.backward())
      cycles +=
          sweep_cycles(sweep, sweep.kind == SweepKind::growing ? 6 : std::max(10.0, 3.5 * sweep.size), 20);
    return cycles;
  }
  double operator()(const PhaseStage& stage) const {
    return 80 + 18.0 * stage.amplitudes.count + 3 * static_cast<double>(stage.fixed.size()) +
           tree_cycles(stage.tree);
  }
  double operator()(const SplitPhaseStage& stage) const {
    return 120 + (10 + (stage.inner.empty() ? 17.0 : 22.0) * stage.entries.count) * stage.blocks.count +
           tree_cycles(stage.inner) + tree_cycles(stage.outer);
  }
  double operator()(const ControlledStage& stage) const {
    Span by_lane;
    for (const auto& control : stage.local_controls) by_lane.insert(control.unmet.lanes);
    return 120 + std::ldexp((30 + 18.0 * stage.pairs.count) * stage.blocks.count, by_lane.dimension());
  }
};

}  // namespace

// A turn that makes the state grow costs little, since the state is small until the last of those.
double guessed_cycles(std::span<const Step> steps, int bits, int entry_bits) {
  double turns = 0;
  double phases = 0;
  double tables = 0;
  for (const Step& step : steps) {
    (step.kind == StepKind::phases ? phases : turns) += static_cast<double>(step.rotations.size());
    tables += step.kind == StepKind::phases ? 1 : 0;
  }
  const double an_entry = 20 + 6.5 * std::max(0.0, turns - bits) + 18 * tables;
  return std::ldexp(an_entry, entry_bits) + 100 * (turns + tables) + 50 * phases;
}

double estimated_cycles(const Plan& plan, std::size_t rows) {
  double cycles = 0;
  for (const Pass& pass : plan.passes) {
    double tile = 0;
    for (const Stage& stage : pass.stages) tile += std::visit(StageCycles{}, stage);
    tile *= pass.bits_after <= 8    ? 1
            : pass.bits_after <= 11 ? 1.2
            : pass.bits_after == 12 ? 1.35
                                    : 1.7;  // as it outgrows each cache
    if (!plan.is_one_tile) {
      const int entry_bits = pass.bits_after + static_cast<int>(pass.tile_directions.size());
      const double move = entry_bits <= 12 ? 25 : entry_bits <= 16 ? 45 : 90;
      tile += 200 + move * (std::ldexp(1, pass.bits_before) + std::ldexp(1, pass.bits_after)) / 2;
    }
    cycles += tile * static_cast<double>(pass.tiles());
  }
  cycles += std::ldexp(cycles_an_entry(plan.readout), plan.entry_bits());
  for (const TransformStage& stage : plan.transforms) {
    constexpr double kUsualOrders = 60;  // of an evolution's series, forward and backward
    const double an_entry =
        kUsualOrders * cycles_an_entry(stage.generator) + std::ldexp(6, static_cast<int>(stage.flips.size()));
    cycles += std::ldexp(an_entry, std::max(kReadoutChunkBits, stage.bits_after - plan.bits_in_lanes()));
  }
  const auto sharing = plan.rows_in_lanes ? std::clamp<std::size_t>(rows, 1, bit(plan.lane_bits)) : 1;
  return cycles / static_cast<double>(sharing);
}

}  // namespace qnag
