#include "qnag/engine/planner.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "qnag/engine/stages.h"
#include "qnag/engine/transforms/transforms.h"

namespace qnag {
namespace {

// A tiled pass holds the lane bits and one more direction, and needs as many spectators as lane bits.
int least_tiled_bits(int lane_bits) { return 2 * lane_bits + 1; }

struct TileSizes {
  int narrow = 0;
  int tiled = 0;
};

// The first pass is there even if it is empty.
void append_passes(Plan& plan, const std::vector<Rotation>& rotations, const PlanRequest& request,
                   TileSizes sizes) {
  RotationQueue queue(rotations, request.qubits);
  while (!queue.empty() || plan.passes.empty()) {
    const int known = plan.support.dimension();
    const bool narrow = plan.rows_in_lanes || known < least_tiled_bits(plan.lane_bits);
    const TileLimits limits = narrow ? TileLimits{known, known, sizes.narrow}
                                     : TileLimits{plan.lane_bits, known - plan.lane_bits, sizes.tiled};
    std::vector<Step> steps = form_layers(fill_tile(queue, plan.support, limits), request.qubits);
    // Phases that end a pass can join those that begin the next.
    if (!queue.empty() && steps.size() > 1 && steps.back().kind == StepKind::phases) {
      queue.put_back(steps.back().rotations);
      steps.pop_back();
    }
    append_pass(plan, std::move(steps), narrow);
  }
}

Plan schedule(const std::vector<Rotation>& rotations, const PlanRequest& request, bool rows_in_lanes,
              TileSizes sizes) {
  Plan plan{.rows_in_lanes = rows_in_lanes,
            .lane_bits = request.lane_bits,
            .keeps_phase = request.keeps_phase,
            .support = request.support};
  for (const Stretch& stretch : request.earlier) {
    append_passes(plan, stretch.rotations, request, sizes);
    plan_transform(plan, stretch.then);
  }
  append_passes(plan, rotations, request, sizes);
  return plan;
}

// How many bits the support comes to have.
int reached_bits(const std::vector<Rotation>& rotations, const PlanRequest& request) {
  Plan reached{.support = request.support};
  for (const Stretch& stretch : request.earlier) {
    for (const Rotation& rotation : stretch.rotations) reached.support.insert(rotation.pauli.x);
    plan_transform(reached, stretch.then);
  }
  for (const Rotation& rotation : rotations) reached.support.insert(rotation.pauli.x);
  return reached.support.dimension();
}

// An evolution with a time for each term has one generator for all lanes.
bool needs_tiles(const PlanRequest& request) {
  return request.layout == Layout::tiles || std::ranges::any_of(request.earlier, [](const Stretch& each) {
           return each.then.generator.size() > 1;
         });
}

double cycles_an_entry(const ReadoutTerms& readout) {
  return static_cast<double>(readout.terms.size() + readout.groups.size());
}

// Cycles for one tile, forward and backward, as measured on a core with two 256-bit FMA units.
struct StageCycles {
  double operator()(const LayerStage& stage) const {
    double cycles = 0;
    for (const Sweep& sweep : stage.backward) cycles += 70 + std::ldexp(3 + 3.5 * sweep.size, sweep.bits);
    return cycles;
  }
  double operator()(const PhaseStage& stage) const {
    return 200 + 11.0 * stage.amplitudes.count + std::ldexp(8, stage.tree.bits());
  }
  double operator()(const GeneralStage& stage) const {
    const auto by_lane =
        std::ranges::count_if(stage.local_controls, [](const auto& c) { return c.unmet.lanes != 0; });
    return 120 + 18.0 * stage.pairs.count * (by_lane > 1 ? 3 : 1 + static_cast<double>(by_lane));
  }
};

}  // namespace

double estimated_cycles(const Plan& plan, std::size_t rows) {
  double cycles = 0;
  for (const Pass& pass : plan.passes) {
    double tile = 0;
    for (const Stage& stage : pass.stages) tile += std::visit(StageCycles{}, stage);
    tile *= pass.bits_after <= 8    ? 1
            : pass.bits_after <= 11 ? 1.1 + 0.05 * (pass.bits_after - 8)
                                    : 1.7;  // caches
    if (!plan.rows_in_lanes) {
      const int entry_bits = pass.bits_after + static_cast<int>(pass.tile_directions.size());
      const double move = entry_bits <= 12 ? 12 : entry_bits <= 17 ? 20 : 50;
      tile += 200 + move * (std::ldexp(1, pass.bits_before) + std::ldexp(1, pass.bits_after)) / 2;
    }
    cycles += tile * static_cast<double>(pass.tiles());
  }
  cycles += std::ldexp(cycles_an_entry(plan.readout), plan.entry_bits());
  for (const TransformStage& stage : plan.transforms) {
    constexpr double kUsualOrders = 60;  // of an evolution's series, forward and backward
    const double an_entry =
        kUsualOrders * cycles_an_entry(stage.generator) + std::ldexp(6, static_cast<int>(stage.flips.size()));
    cycles += std::ldexp(
        an_entry, std::max(kReadoutChunkBits, stage.bits_after - (plan.rows_in_lanes ? 0 : plan.lane_bits)));
  }
  const auto sharing = plan.rows_in_lanes ? std::clamp<std::size_t>(rows, 1, bit(plan.lane_bits)) : 1;
  return cycles / static_cast<double>(sharing);
}

Plan choose_plan(const std::vector<Rotation>& rotations, std::span<const PauliSum> readouts,
                 const PlanRequest& request) {
  const int bits = reached_bits(rotations, request);
  const int least = least_tiled_bits(request.lane_bits);

  std::optional<Plan> best;
  double best_cycles = 0;
  const auto consider = [&](bool rows_in_lanes, TileSizes sizes) {
    Plan plan = schedule(rotations, request, rows_in_lanes, sizes);
    plan.readout = group_readout_terms(plan.support, rows_in_lanes ? 0 : plan.lane_bits, readouts);
    const double cycles = estimated_cycles(plan, request.rows);
    if (best && cycles >= best_cycles) return;
    best = std::move(plan);
    best_cycles = cycles;
  };

  if (!needs_tiles(request) && bits <= kMostTileBits) consider(true, {bits, bits});
  // Planning a very long circuit many times over would cost more than it could save.
  const bool long_circuit = rotations.size() > 20'000;
  const bool settled =
      request.layout == Layout::rows_in_lanes || bits <= least || (long_circuit && bits <= 10);
  if (best && settled) return std::move(*best);

  const int smallest = request.lane_bits + 1;
  const int largest = std::clamp(bits - request.lane_bits, smallest, 11);
  const int first = request.tile_bits > 0 ? std::clamp(request.tile_bits, smallest, kMostTileBits) : largest;
  const int last = request.tile_bits > 0 || long_circuit ? first : std::max(smallest, largest - 3);
  for (int tiled = first; tiled >= last; --tiled) {
    consider(false, {std::max(least, tiled), tiled});
    if (!long_circuit && tiled - 2 >= least) consider(false, {tiled - 2, tiled});
  }
  return std::move(best.value());
}

}  // namespace qnag
