#include "qnag/methods/state_vector/compile.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace qnag {

namespace {

bool differs_by_row(const PhaseTree& tree, const std::vector<bool>& row_angles) {
  return std::ranges::any_of(tree.everywhere,
                             [&](const SignedAngle& angle) { return row_angles[angle.index]; }) ||
         std::ranges::any_of(tree.by_top_bit,
                             [&](const PhaseTree& branch) { return differs_by_row(branch, row_angles); });
}

// With rows in lanes, a table is worth storing for as long as the stored ones stay in a near cache.
void store_phase_tables(CompiledCircuit& compiled, bool many_rows) {
  constexpr std::size_t kMaxKept = 1 << 11;
  constexpr std::size_t kMaxShared = 1 << 16;
  Plan& plan = compiled.plan;
  std::vector<bool> row_angles(plan.angles.size());
  for (const RowAngles::Angle& angle : compiled.angles.row_angles().angles) row_angles[angle.index] = true;
  const std::size_t lanes = bit(plan.lane_bits);
  std::vector<PhaseStage*> phase_stages;
  for (Pass& pass : plan.passes) {
    for (Stage& stage : pass.stages) {
      if (auto* const phases = std::get_if<PhaseStage>(&stage)) phase_stages.push_back(phases);
    }
  }
  for (PhaseStage* const phases : phase_stages) {
    const bool shared = many_rows && !differs_by_row(phases->tree, row_angles);
    const std::size_t size =
        shared ? bit(phases->tree.bits()) * lanes + std::max(2 * bit(phases->tree.bits()), lanes)
               : 2 * bit(phases->tree.bits()) * lanes;
    if (plan.stored_phases + size > (shared ? kMaxShared : kMaxKept)) continue;
    phases->table = shared ? PhaseTable::shared : PhaseTable::kept;
    phases->stored_at = std::exchange(plan.stored_phases, plan.stored_phases + size);
  }
}

// The likeliest to be quick comes first, and those that are guessed to be far slower are left out. The guess
// knows nothing of transforms.
std::vector<const Lowered*> promising_ways(std::span<const Lowered> ways, const PlanRequest& request) {
  constexpr double kMaxErrorOfAGuess = 1.7;
  const bool is_guessed = ways.size() > 1 && ways.front().earlier.empty();
  std::vector<std::pair<double, const Lowered*>> guesses;
  for (const Lowered& way : ways)
    guesses.emplace_back(is_guessed ? guessed_cycles(way.rotations, request) : 0, &way);
  std::ranges::sort(guesses);
  std::vector<const Lowered*> promising;
  for (const auto& [cycles, way] : guesses) {
    if (cycles <= kMaxErrorOfAGuess * guesses.front().first) promising.push_back(way);
  }
  return promising;
}

}  // namespace

CompiledCircuit compile(const Circuit& circuit, std::span<const PauliSum> readouts,
                        const CompileOptions& options) {
  return compile_lowered(circuit, lower_each_way(circuit, readouts, options.framings, options.outputs),
                         options);
}

CompiledCircuit compile_lowered(const Circuit& circuit, std::span<const Lowered> ways,
                                const CompileOptions& options) {
  const bool is_plain = options.outputs.empty() && !has_transforms(circuit);
  const Precision precision = is_plain ? options.precision : Precision::double_;
  CompiledCircuit compiled{.kernels = &best_kernels(precision),
                           .precision = precision,
                           .qubits = circuit.qubits,
                           .gates = circuit.operations.size(),
                           .row_inputs = options.row_inputs,
                           .parameters = circuit.inputs.size() - options.row_inputs,
                           .readouts = ways.front().readouts.size()};
  PlanRequest request{.qubits = circuit.qubits,
                      .kernels = compiled.kernels,
                      .rows = options.rows,
                      .layout = options.layout,
                      .tile_bits = options.tile_bits,
                      .keeps_phase = needs_phase(options.outputs),
                      .goes_back = !circuit.inputs.empty() || has_transforms(circuit),
                      .may_be_real = is_plain};
  // Another plan is worth making only if a run takes far longer. With nothing to vary there is just one run.
  const double cycles_a_rotation = circuit.inputs.empty() ? 3e5 : 1e4;
  request.good_enough_cycles = cycles_a_rotation * static_cast<double>(ways.front().rotations.size()) /
                               static_cast<double>(std::max<std::size_t>(options.rows, 1));
  double least_cycles = std::numeric_limits<double>::infinity();
  for (const Lowered* const way : promising_ways(ways, request)) {
    if (least_cycles < request.good_enough_cycles && way->earlier.empty()) break;
    request.earlier = way->earlier;
    Plan plan = choose_plan(way->rotations, way->readouts, request);
    if (const double cycles = estimated_cycles(plan, options.rows); cycles < least_cycles) {
      least_cycles = cycles;
      compiled.plan = std::move(plan);
      compiled.framing = way->framing;
      compiled.state_reader = StateReader(options.outputs, way->frame, compiled.plan.support, circuit.qubits);
    }
  }
  compiled.angles = AngleMap(circuit, compiled.plan.angles, options.row_inputs);
  if (compiled.plan.rows_in_lanes) store_phase_tables(compiled, options.rows > bit(compiled.plan.lane_bits));
  return compiled;
}

}  // namespace qnag
