// The state vector's scheduler cuts the rotations into passes, and each pass becomes sweeps.

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/methods/gpu/write_sweeps.h"

namespace qnag::gpu {
namespace {

// Phases that end a pass join those that begin the next or, if there is none, the sweep before them.
std::vector<SweepDraft> take_pass(RotationQueue& queue, const DevicePlan& plan, const TileLimits& limits) {
  std::vector<SweepDraft> sweeps = draft_sweeps(fill_tile(queue, plan.support, limits), queue.qubits());
  if (sweeps.size() == 1 || sweeps.back().flips.dimension() > 0) return sweeps;
  const std::vector<const Rotation*> last = std::move(sweeps.back().rotations);
  sweeps.pop_back();
  if (queue.empty()) {
    std::ranges::copy(last, std::back_inserter(sweeps.back().rotations));
  } else {
    queue.put_back(last);
  }
  return sweeps;
}

// A pass ends when the support has grown to one of the `pauses`, which rise.
DevicePlan plan_passes(RotationQueue queue, const Shape& shape, const Span& support,
                       const std::vector<int>& pauses) {
  DevicePlan plan{.shape = shape, .support = support};
  AngleNumbers angle_numbers;
  do {
    const int known = plan.support.dimension();
    const int fixed = std::min(known, shape.line_bits);
    TileLimits limits{fixed, known, shape.tile_bits};
    if (const auto pause = std::ranges::upper_bound(pauses, known); pause != pauses.end())
      limits.support = *pause;
    const std::vector<SweepDraft> sweeps = take_pass(queue, plan, limits);

    std::vector<Step> steps;
    for (const SweepDraft& sweep : sweeps) steps.push_back({.rotations = sweep.rotations});
    const Span needed = extend_support(plan.support, steps, fixed);
    const Tile tile(needed, known, plan.support.dimension(), shape);
    plan.passes.push_back(tile.tiling());
    write_sweeps(plan, angle_numbers, tile, known, sweeps);
    plan.effort.amplitudes_moved += 3 * (std::ldexp(1, known) + std::ldexp(1, plan.row_bits()));
  } while (!queue.empty());
  plan.gates = {0, static_cast<unsigned>(plan.passes.size())};
  return plan;
}

}  // namespace

// A shallow circuit does most of its work in the pass that makes the state whole. Ending passes just before
// that keeps more of it on a smaller state.
DevicePlan plan_gates(const std::vector<Rotation>& rotations, int qubits, const Shape& shape,
                      const Span& support) {
  const RotationQueue queue(rotations, qubits);
  DevicePlan best = plan_passes(queue, shape, support, {});
  const int bits = best.support.dimension();
  if (bits <= shape.tile_bits || std::ssize(rotations) > 50 * bits) return best;
  DevicePlan paused = plan_passes(queue, shape, support, {bits - 5, bits - 2});
  return std::move(estimated_cycles(paused) < estimated_cycles(best) ? paused : best);
}

}  // namespace qnag::gpu
