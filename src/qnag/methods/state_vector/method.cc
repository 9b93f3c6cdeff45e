#include "qnag/methods/state_vector/method.h"

#include <algorithm>

#include "qnag/circuit/synthesis.h"
#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/methods/state_vector/sampling.h"
#include "qnag/methods/state_vector/tangents.h"
#include "qnag/methods/state_vector/whole_state.h"

namespace qnag {
namespace {

Program compile_values(const CircuitTask& task, Cost cost) {
  const Values& wanted = *task.values();
  const auto compiled =
      std::make_shared<const CompiledCircuit>(compile(task.circuit, misread_readouts(task),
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

}  // namespace

Offer assess_state_vector(const CircuitTask& task, const Chooser& /*chooser*/) {
  const Circuit& circuit = task.circuit;
  const bool branches =
      task.wants_counts() && !circuit.has_noise() && !is_static(circuit) && can_be_gates(circuit);
  if (const auto reason = why_not_pure(task); reason && !branches) return refuse(*reason);
  return offer_whole_state(task, [&task, branches](Cost cost, int bits) -> Offer {
    if (branches) {
      constexpr double kCyclesToPlanAGate = 2000;  // a branch plans its gates afresh after each measurement
      constexpr double kCyclesToCollapseAnAmplitude = 3;
      const Circuit& dynamic = task.circuit;
      cost.cycles +=
          kCyclesToPlanAGate * static_cast<double>(dynamic.operations.size()) +
          std::ldexp(kCyclesToCollapseAnAmplitude * static_cast<double>(dynamic.events.size()), bits);
      cost.cycles *= std::min(static_cast<double>(task.samples()->shots), max_branches(dynamic));
    }
    return {cost, [&task](const Cost& assessed) -> Program {
              if (task.values() != nullptr) return compile_values(task, assessed);
              if (task.wants_tangents()) return state_vector_tangents(task.circuit, assessed);
              return {.cost = assessed, .sampler = state_vector_samplers(task)};
            }};
  });
}

}  // namespace qnag
