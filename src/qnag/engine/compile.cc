#include "qnag/engine/compile.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"

namespace qnag {

namespace {

struct Lowered {
  Framing framing;
  std::vector<Rotation> rotations;
  std::vector<PauliSum> readouts;  // in the frame
};

std::optional<Lowered> lower(const Circuit& circuit, std::span<const PauliSum> readouts, Framing framing) {
  Frame frame(circuit.qubits);
  auto rotations = lower_gates(circuit.angles, circuit.operations, framing, frame);
  if (!rotations) return std::nullopt;
  Lowered lowered{framing, std::move(*rotations)};
  for (const PauliSum& readout : readouts) lowered.readouts.push_back(frame.image(readout));
  merge_rotations(lowered.rotations);
  keep_light_cone(lowered.rotations, lowered.readouts);
  merge_equal_flips(lowered.rotations);
  return lowered;
}

bool differs_by_row(const PhaseTree& tree, const std::vector<bool>& row_angles) {
  return std::ranges::any_of(tree.everywhere,
                             [&](const SignedAngle& angle) { return row_angles[angle.index]; }) ||
         std::ranges::any_of(tree.by_top_bit,
                             [&](const PhaseTree& branch) { return differs_by_row(branch, row_angles); });
}

// With rows in lanes, a table is worth storing for as long as the stored ones stay in a near cache.
void store_phase_tables(CompiledCircuit& compiled, bool many_rows) {
  constexpr std::size_t kMostKept = 1 << 11;
  constexpr std::size_t kMostShared = 1 << 16;
  Plan& plan = compiled.plan;
  std::vector<bool> row_angles(plan.angles.size());
  for (const RowAngles::Angle& angle : compiled.angles.row_angles.angles) row_angles[angle.index] = true;
  const std::size_t lanes = bit(plan.lane_bits);
  for (Stage& stage : plan.passes.front().stages) {
    auto* const phases = std::get_if<PhaseStage>(&stage);
    if (phases == nullptr) continue;
    const bool shared = many_rows && !differs_by_row(phases->tree, row_angles);
    const std::size_t size =
        shared ? bit(phases->tree.bits()) * lanes + std::max(2 * bit(phases->tree.bits()), lanes)
               : 2 * bit(phases->tree.bits()) * lanes;
    if (plan.stored_phases + size > (shared ? kMostShared : kMostKept)) continue;
    phases->table = shared ? PhaseTable::shared : PhaseTable::kept;
    phases->stored_at = std::exchange(plan.stored_phases, plan.stored_phases + size);
  }
}

}  // namespace

AngleMap::AngleMap(const Circuit& circuit, std::span<const AffineExpr> angles, std::size_t row_inputs)
    : inputs(circuit.inputs.size()) {
  std::vector<Expr> nonlinear;
  for (const AffineExpr& angle : angles) {
    for (const AffineExpr::Term& term : angle.terms) {
      if (circuit.angles[term.node].kind != ExprKind::variable) nonlinear.push_back(term.node);
    }
  }
  tape = Tape(circuit.angles, nonlinear);
  for (std::uint32_t index = 0; index < angles.size(); ++index) {
    constants.push_back(angles[index].constant);
    const std::size_t earlier_terms = row_angles.terms.size();
    for (const auto& [expr, weight] : angles[index].terms) {
      const ExprNode& node = circuit.angles[expr];
      if (node.kind != ExprKind::variable) {
        row_angles.terms.push_back({(inputs + tape.slot(expr)) * kBlockRows, weight});
      } else if (node.left < row_inputs) {
        row_angles.terms.push_back({node.left * kBlockRows, weight});
      } else {
        shared_terms.push_back({index, node.left - row_inputs, weight});
      }
    }
    if (row_angles.terms.size() > earlier_terms) {
      row_angles.angles.push_back({index, static_cast<std::uint32_t>(row_angles.terms.size())});
    }
  }
}

double state_bytes(int qubits, Precision precision) {
  return std::ldexp(precision == Precision::single ? 8 : 16, qubits);
}

void require_states_fit(int qubits, int states, Precision precision) {
  if (qubits > kMostPackedQubits)
    reject("a state of {} qubits needs more memory than any machine has", qubits);
  require_memory(states * state_bytes(qubits, precision),
                 fmt::format("{} {} qubits", states == 2 ? "a gradient on" : "simulating", qubits));
}

CompiledCircuit compile(const Circuit& circuit, std::span<const PauliSum> readouts,
                        const CompileOptions& options) {
  CompiledCircuit compiled{.kernels = &best_kernels(options.precision),
                           .precision = options.precision,
                           .qubits = circuit.qubits,
                           .gates = circuit.operations.size(),
                           .row_inputs = options.row_inputs,
                           .parameters = circuit.inputs.size() - options.row_inputs,
                           .readouts = readouts.size()};
  const PlanRequest request{.qubits = circuit.qubits,
                            .lane_bits = compiled.kernels->lane_bits,
                            .rows = options.rows,
                            .layout = options.layout,
                            .tile_bits = options.tile_bits};
  std::vector<Lowered> choices;
  for (const Framing framing : options.framings) {
    if (auto lowered = lower(circuit, readouts, framing)) choices.push_back(std::move(*lowered));
  }
  if (choices.empty()) reject("this circuit's controlled gates need the framing 'permutations'");
  std::ranges::stable_sort(choices, {}, [](const Lowered& choice) { return choice.rotations.size(); });
  double least_cycles = std::numeric_limits<double>::infinity();
  for (const Lowered& choice : choices) {
    if (choice.rotations.size() > 8 * choices.front().rotations.size()) break;  // not worth planning
    Plan plan = choose_plan(choice.rotations, choice.readouts, request);
    if (const double cycles = estimated_cycles(plan, options.rows); cycles < least_cycles) {
      least_cycles = cycles;
      compiled.plan = std::move(plan);
      compiled.framing = choice.framing;
    }
  }
  compiled.angles = AngleMap(circuit, compiled.plan.angles, options.row_inputs);
  if (compiled.plan.rows_in_lanes) store_phase_tables(compiled, options.rows > bit(compiled.plan.lane_bits));
  return compiled;
}

}  // namespace qnag
