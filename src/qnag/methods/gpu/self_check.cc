#include "qnag/methods/gpu/self_check.h"

#include <cmath>

#include "qnag/base/random.h"
#include "qnag/methods/gpu/evaluator.h"
#include "qnag/methods/state_vector/evaluator.h"

namespace qnag::gpu {
namespace {

Circuit trial_circuit(int qubits) {
  Circuit circuit(qubits);
  const auto input = [&] { return circuit.add_input(fmt::format("t{}", circuit.inputs.size())); };
  for (const char* turn : {"ry", "rx"}) {
    for (int q = 0; q < qubits; ++q) {
      circuit.add(turn, {q}, {input()});
      circuit.add("rz", {q}, {input()});
    }
    for (int q = 0; q < qubits; ++q) {
      const char* const pair_gates[] = {"rzz", "cry", "ryy", "crz"};
      circuit.add(pair_gates[q % 4], {q, (q + 5) % qubits}, {input()});
    }
  }
  return circuit;
}

}  // namespace

void require_agreement(GpuContext& context, Precision precision) {
  const int qubits = std::max(context.shape().tile_bits + 1, 6);
  const Circuit circuit = trial_circuit(qubits);
  Random random(0, Purpose::probe);
  Vector point(circuit.inputs.size());
  for (double& angle : point) angle = random.uniform(-3, 3);
  PauliSum observable;
  for (int q = 0; q < qubits; ++q)
    observable.terms.push_back({1, Pauli::on("XY"[q % 2], q) ^ Pauli::on('Z', (q + 1) % qubits)});

  // The gradient, the value that comes with it, and the value alone.
  const auto results_of = [&](BlockEvaluator&& evaluator) {
    Vector results(point.size());
    results.push_back(evaluate_point(evaluator, point, results));
    results.push_back(evaluate_point(evaluator, point, {}));
    return results;
  };
  const CompiledCircuit on_cpu = compile(circuit, {&observable, 1});
  const LoadedPlan on_gpu(context, plan_values(circuit, {&observable, 1}, context.shape()).plan, circuit, 0,
                          1);
  const double error = norm(plus_scaled(results_of(GpuEvaluator(on_gpu)), -1, results_of(Evaluator(on_cpu))));
  if (error < (precision == Precision::single ? 1e-3 : 1e-11)) return;
  reject(
      "{} is refused: on a trial circuit its results differ from the CPU's by {:.2g}, so it or its driver is "
      "faulty",
      context.label(), error);
}

}  // namespace qnag::gpu
