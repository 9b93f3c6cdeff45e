#include <fmt/format.h>

#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/methods/state_vector/compile.h"

namespace qnag {
namespace {

std::size_t count_terms(const PhaseTree& tree) {
  std::size_t terms = tree.everywhere.size();
  for (const PhaseTree& branch : tree.by_top_bit) terms += count_terms(branch);
  return terms;
}

struct StageName {
  std::string operator()(const TurnStage& stage) const {
    int rotations = 0;
    for (const Sweep& sweep : stage.forward) rotations += sweep.size;
    return fmt::format("rotations x{}", rotations);
  }
  std::string operator()(const PhaseStage& stage) const {
    return fmt::format("phases x{}", count_terms(stage.tree));
  }
  std::string operator()(const SplitPhaseStage& stage) const {
    return fmt::format("phases x{}", count_terms(stage.inner) + count_terms(stage.outer));
  }
  std::string operator()(const ControlledStage& /*stage*/) const { return "controlled rotation"; }
};

}  // namespace

std::string explain(const CompiledCircuit& compiled) {
  constexpr std::size_t kMaxShown = 12;
  const Plan& plan = compiled.plan;
  const auto state_bytes = static_cast<double>(compiled.state_bytes());
  std::string text = fmt::format(
      "Plan for {} on {}\n"
      "  layout   {}; {} vectors of {} {}\n"
      "  frame    {} cost nothing\n"
      "  state    2^{} {}amplitudes can be nonzero; memory {}, or {} for a gradient\n",
      counted(compiled.gates, "gate"), counted(compiled.qubits, "qubit"),
      plan.rows_in_lanes ? "a row in each lane" : "one state in tiles", compiled.kernels->target,
      bit(plan.lane_bits), compiled.precision == Precision::single ? "floats" : "doubles",
      compiled.framing == Framing::cliffords ? "all Clifford gates" : "CX, SWAP and Pauli gates",
      plan.support.dimension(), plan.is_real ? "real " : "", format_bytes(state_bytes),
      format_bytes(2 * state_bytes));
  for (std::size_t p = 0; p < std::min(plan.passes.size(), kMaxShown); ++p) {
    const Pass& pass = plan.passes[p];
    text += fmt::format("  pass {:<3} {} of 2^{} to 2^{}:", p + 1, counted(pass.tiles(), "tile"),
                        pass.bits_before + plan.bits_in_entry(), pass.bits_after + plan.bits_in_entry());
    for (std::size_t s = 0; s < std::min(pass.stages.size(), kMaxShown); ++s) {
      text += (s > 0 ? ", " : " ") + std::visit(StageName{}, pass.stages[s]);
    }
    text +=
        pass.stages.size() > kMaxShown ? fmt::format(" and {} more\n", pass.stages.size() - kMaxShown) : "\n";
  }
  if (plan.passes.size() > kMaxShown)
    text += fmt::format("  and {} more passes\n", plan.passes.size() - kMaxShown);
  for (const TransformStage& stage :
       std::span(plan.transforms).first(std::min(plan.transforms.size(), kMaxShown))) {
    text += fmt::format("  {:<8} on {}, after pass {}\n", stage.transform->name(),
                        counted(stage.transform->qubits.size(), "qubit"), stage.passes_before);
  }
  return text + fmt::format("  readout  {} in {}\n", counted(plan.readout.terms.size(), "term"),
                            counted(plan.readout.groups.size(), "group"));
}

}  // namespace qnag
