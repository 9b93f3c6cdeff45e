#include "qnag/methods/state_vector/method.h"

#include <algorithm>

#include "qnag/circuit/synthesis.h"
#include "qnag/methods/state_vector/assessment.h"
#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/methods/state_vector/sampling.h"
#include "qnag/methods/state_vector/tangents.h"
#include "qnag/methods/state_vector/whole_state.h"

namespace qnag {
namespace {

Program compile_values(const CircuitTask& task, std::span<const Lowered> ways, Cost cost) {
  const Values& wanted = *task.values();
  const auto compiled =
      std::make_shared<const CompiledCircuit>(compile_lowered(task.circuit, ways,
                                                              {.row_inputs = wanted.usage.row_inputs,
                                                               .rows = wanted.usage.rows,
                                                               .precision = task.precision,
                                                               .outputs = wanted.outputs}));
  const double states = 2 * static_cast<double>(compiled->state_bytes());
  cost.cycles = estimated_cycles(compiled->plan, wanted.usage.rows);
  cost.bytes = wanted.outputs.empty() ? states : std::max(states, cost.bytes);
  cost.rows_at_once = compiled->plan.rows_in_lanes ? kBlockRows : 1;
  return {.cost = cost,
          .evaluator = [compiled] { return std::make_unique<Evaluator>(*compiled); },
          .explain = [compiled] { return explain(*compiled); }};
}

// The lowering that shows the cost is then compiled, and freed.
Offer offer_lowered(const CircuitTask& task) {
  const auto ways = std::make_shared<std::vector<Lowered>>(lower_values(task));
  return {cost_of_lowered(task, *ways), [&task, ways](const Cost& assessed) {
            Program program = compile_values(task, *ways, assessed);
            *ways = std::vector<Lowered>();
            return program;
          }};
}

// A bound on the ways that the measurements and resets can go.
double max_branches(const Circuit& circuit) {
  const std::vector<bool> is_final = final_measurements(circuit);
  double branches = 1;
  for (std::size_t i = 0; i < is_final.size(); ++i) {
    if (!is_final[i] && !circuit.events[i].is_skip())
      branches *= circuit.events[i].readout_error.any() ? 4 : 2;
  }
  return branches;
}

// A branch plans its gates afresh after each measurement. It runs only the part after its fork, and an
// outcome that is certain, as where an ancilla is reset, makes no fork. So an eighth of the bound is counted.
Cost with_branches(const CircuitTask& task, Cost cost, int bits) {
  static constexpr Rate kPlannedGate{"state-vector: planning a branch's gate", 2000};
  static constexpr Rate kCollapsed{"state-vector: an amplitude collapsed", 3};
  const Circuit& circuit = task.circuit;
  cost.add(kPlannedGate, static_cast<double>(circuit.operations.size()));
  cost.add(kCollapsed, std::ldexp(static_cast<double>(circuit.events.size()), bits));
  Cost all{.bytes = cost.bytes, .fills_threads = cost.fills_threads};
  all.add_part(cost, 1 + std::min(static_cast<double>(task.samples()->shots), max_branches(circuit)) / 8);
  return all;
}

}  // namespace

Offer assess_state_vector(const CircuitTask& task, const Chooser& /*chooser*/) {
  const Circuit& circuit = task.circuit;
  const bool branches =
      task.wants_counts() && !circuit.has_noise() && !is_static(circuit) && can_be_gates(circuit);
  if (const auto reason = why_not_pure(task); reason && !branches) return refuse(*reason);
  // A state that is small enough is likely to be chosen, and so to be lowered anyway.
  constexpr int kMaxLikelyQubits = 18;
  const bool can_lower = task.values() != nullptr && !has_transforms(circuit);
  if (can_lower && circuit.qubits <= kMaxLikelyQubits) return offer_lowered(task);
  Offer offer = offer_whole_state(task, [&task, branches](Cost cost, int bits) -> Offer {
    if (branches) cost = with_branches(task, std::move(cost), bits);
    return {cost, [&task](const Cost& assessed) -> Program {
              if (task.values() != nullptr) return compile_values(task, lower_values(task), assessed);
              if (task.wants_tangents()) return state_vector_tangents(task.circuit, assessed);
              return {.cost = assessed, .sampler = state_vector_samplers(task)};
            }};
  });
  if (can_lower && offer.closer_look) offer.closer_look = [&task] { return offer_lowered(task); };
  return offer;
}

}  // namespace qnag
