#include "qnag/methods/gpu/plan.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/lowering/lowered.h"

namespace qnag::gpu {

// The weights are in multiply-adds, of which an H100 does about 3,000 in a cycle of its host.
double estimated_cycles(const DevicePlan& plan) {
  constexpr double kCyclesToLaunchAPass = 2e4;
  const Effort& effort = plan.effort;
  return (60 * effort.amplitudes_moved + 16 * effort.amplitudes_swept + 10 * effort.amplitudes_turned +
          effort.multiply_adds) /
             3000 +
         kCyclesToLaunchAPass * static_cast<double>(plan.passes.size());
}

ValuesPlan plan_values(const Circuit& circuit, std::span<const PauliSum> readouts, const Shape& shape,
                       const std::vector<Output>& outputs) {
  std::optional<ValuesPlan> best;
  for (const Lowered& way :
       lower_each_way(circuit, readouts, {Framing::permutations, Framing::cliffords}, outputs)) {
    DevicePlan plan = plan_gates(way.rotations, circuit.qubits, shape);
    plan_readouts(plan, way.readouts);
    if (best && estimated_cycles(plan) >= estimated_cycles(best->plan)) continue;
    StateReader reader(outputs, way.frame, plan.support, circuit.qubits);
    best = {std::move(plan), std::move(reader)};
  }
  return std::move(best.value());
}

std::string explain(const DevicePlan& plan) {
  constexpr unsigned kMaxShown = 12;
  std::string text = fmt::format("  state    2^{} amplitudes can be nonzero\n", plan.support.dimension());
  for (unsigned number = 0; number < std::min(plan.gates.end, kMaxShown); ++number) {
    const Tiling& pass = plan.passes[number];
    text +=
        fmt::format("  pass {:<3} {} of 2^{}: {} in {}\n", number + 1,
                    counted(bit(static_cast<int>(pass.bits_after - pass.tile_bits)), "tile"), pass.tile_bits,
                    counted(plan.sweeps[pass.end - 1].end_turn - plan.sweeps[pass.first].first_turn, "turn"),
                    counted(pass.end - pass.first, "sweep"));
  }
  if (plan.gates.end > kMaxShown) text += fmt::format("  and {} more passes\n", plan.gates.end - kMaxShown);
  return text + fmt::format("  readout  {} in {} through the state\n",
                            counted(plan.readout_terms.size(), "term"),
                            counted(plan.measuring.end - plan.measuring.first, "trip"));
}

}  // namespace qnag::gpu
