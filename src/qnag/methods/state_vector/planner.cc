#include "qnag/methods/state_vector/planner.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/platform.h"
#include "qnag/methods/state_vector/stages.h"
#include "qnag/methods/state_vector/transforms/transforms.h"

namespace qnag {
namespace {

struct Strategy {
  int tile_bits = 0;  // these two are of an entry's index
  int run_bits = 0;   // the lowest, which every tile has
  int growth =
      0;  // the most directions that the support gains before all that can be done without more is done
};

void append_pass(Plan& plan, std::vector<Step> steps, const PlanRequest& request, int tile_bits) {
  Pass pass{.rows_in_lanes = plan.rows_in_lanes,
            .is_first = plan.passes.empty(),
            .first_angle = static_cast<std::uint32_t>(plan.angles.size())};
  TileSpace space(plan, pass, steps, tile_bits, request.qubits);
  pass.stages.reserve(steps.size());
  int bits = pass.bits_before;
  for (const Step& step : steps) {
    if (step.kind == StepKind::turns) {
      pass.stages.emplace_back(turn_stage(space, step, *request.kernels, bits));
    } else if (step.kind == StepKind::alone) {
      pass.stages.emplace_back(controlled_stage(space, *step.rotations.front(), bits));
    } else if (std::optional<Stage> phases = phase_stage(space, step, bits)) {
      pass.stages.push_back(std::move(*phases));
    }
  }
  pass.angle_count = static_cast<std::uint32_t>(plan.angles.size()) - pass.first_angle;
  plan.passes.push_back(std::move(pass));
}

// Phases that end some steps can join those that begin the next.
void put_back_last_phases(std::vector<Step>& steps, std::size_t earlier_steps, RotationQueue& queue) {
  if (queue.empty() || steps.size() <= earlier_steps + 1 || steps.back().kind != StepKind::phases) return;
  queue.put_back(steps.back().rotations);
  steps.pop_back();
}

// The first pass is there even if it is empty.
void append_passes(Plan& plan, const std::vector<Rotation>& rotations, const PlanRequest& request,
                   const Strategy& strategy) {
  constexpr int kFreeBits = 3;  // so small a state costs the same at any size
  const int inner = plan.bits_in_entry();
  const int most = inner + strategy.tile_bits;
  RotationQueue queue(rotations, request.qubits);
  while (!queue.empty() || plan.passes.empty()) {
    std::vector<Step> steps;
    Span support = plan.support;
    // While the state is one tile, all its steps are one pass.
    do {
      const int known = support.dimension();
      const int fixed = known < most || plan.is_one_tile ? known : inner + strategy.run_bits;
      const TileWork work = fill_tile(
          queue, support, {fixed, known, most, std::max(known + strategy.growth, inner + kFreeBits)});
      for (const Rotation* rotation : work.rotations) support.insert(rotation->pauli.x);
      const std::size_t earlier_steps = steps.size();
      form_steps(work, request.qubits, steps);
      put_back_last_phases(steps, earlier_steps, queue);
    } while (!queue.empty() && (support.dimension() < most || plan.is_one_tile));
    append_pass(plan, std::move(steps), request, strategy.tile_bits);
  }
}

Plan schedule(Plan plan, const std::vector<Rotation>& rotations, const PlanRequest& request,
              const Strategy& strategy) {
  plan.angles.reserve(rotations.size());
  for (const Stretch& stretch : request.earlier) {
    append_passes(plan, stretch.rotations, request, strategy);
    plan_transform(plan, stretch.then);
  }
  append_passes(plan, rotations, request, strategy);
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

bool is_real(const std::vector<Rotation>& rotations, const PlanRequest& request) {
  return request.may_be_real && std::ranges::all_of(rotations, &Rotation::is_real);
}

// An evolution with a time for each term has one generator for all lanes.
bool needs_tiles(const PlanRequest& request) {
  return request.layout == Layout::tiles || std::ranges::any_of(request.earlier, [](const Stretch& each) {
           return each.then.generator.size() > 1;
         });
}

// The tiles of two states fill half of a core's cache.
int cached_tile_bits(const Kernels& kernels) {
  return std::min(kMaxTileBits - 1,
                  static_cast<int>(std::bit_width(core_cache_bytes() / (8 * kernels.vector_bytes))) - 1);
}

}  // namespace

double guessed_cycles(const std::vector<Rotation>& rotations, const PlanRequest& request) {
  TileWork all;
  all.rotations.reserve(rotations.size());
  for (const Rotation& rotation : rotations) all.rotations.push_back(&rotation);
  std::vector<Step> steps;
  form_steps(all, request.qubits, steps);
  const int bits = reached_bits(rotations, request);
  const int inner =
      (request.rows > 1 ? 0 : request.kernels->lane_bits) + (is_real(rotations, request) ? 1 : 0);
  return guessed_cycles(steps, bits, std::max(kReadoutChunkBits, bits - inner));
}

Plan choose_plan(const std::vector<Rotation>& rotations, std::span<const PauliSum> readouts,
                 const PlanRequest& request) {
  const int bits = reached_bits(rotations, request);
  // Growing slowly, or a smaller tile, saves a few layers' work. That counts only if there are few.
  const bool is_shallow = std::ssize(rotations) < 5 * bits * bits;
  std::optional<Plan> best;
  double best_cycles = 0;
  const auto consider = [&](Plan blank, int tile_bits, bool grows_slowly) {
    const int entry_bits = std::max(0, bits - blank.bits_in_entry());
    blank.is_one_tile = entry_bits <= tile_bits;
    Plan plan = schedule(std::move(blank), rotations, request,
                         {.tile_bits = tile_bits,
                          .run_bits = entry_bits > tile_bits + 3 && tile_bits > 2 ? 2 : 0,
                          .growth = grows_slowly ? 2 : kMaxPackedQubits});
    plan.readout = group_readout_terms(plan.support, plan.bits_in_lanes(), readouts, plan.is_real);
    const double cycles = estimated_cycles(plan, request.rows);
    if (best && cycles >= best_cycles) return;
    best = std::move(plan);
    best_cycles = cycles;
  };
  const auto is_worth_another = [&] { return is_shallow && best_cycles >= request.good_enough_cycles; };
  const auto consider_growths = [&](const Plan& blank, int tile_bits) {
    const bool grows_slowly = is_shallow && bits - blank.bits_in_entry() >= 5;  // which usually wins
    consider(blank, tile_bits, grows_slowly);
    if (grows_slowly && is_worth_another()) consider(blank, tile_bits, false);
  };

  Plan blank{.rows_in_lanes = true,
             .lane_bits = request.kernels->lane_bits,
             .keeps_phase = request.keeps_phase,
             .is_real = is_real(rotations, request),
             .goes_back = request.goes_back,
             .support = request.support};
  const bool may_have_rows = request.rows > 1 || request.layout == Layout::rows_in_lanes;
  if (may_have_rows && !needs_tiles(request) && bits - blank.bits_in_entry() <= kMaxTileBits)
    consider_growths(blank, kMaxTileBits);
  if (best && request.layout == Layout::rows_in_lanes) return std::move(*best);

  blank.rows_in_lanes = false;
  const int cached = cached_tile_bits(*request.kernels);
  const bool is_nearly_one_tile = bits - blank.bits_in_entry() == cached + 1;
  consider_growths(blank, request.tile_bits > 0 ? std::min(request.tile_bits, kMaxTileBits)
                                                : cached + (is_nearly_one_tile ? 1 : 0));
  const bool tries_smaller = request.tile_bits == 0 && !best->is_one_tile && is_worth_another();
  for (int smaller = 1; smaller <= 2 && tries_smaller; ++smaller) consider(blank, cached - smaller, true);
  return std::move(best.value());
}

}  // namespace qnag
