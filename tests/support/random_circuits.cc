#include "support/random_circuits.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <numbers>
#include <numeric>
#include <string>

namespace qnag::test {
namespace {

Expr random_angle(Random& random, Circuit& circuit) {
  ExprGraph& graph = circuit.angles;
  const auto input = [&] { return graph.variable(random.below(circuit.inputs.size())); };
  const std::size_t kind = random.below(circuit.inputs.empty() ? 2 : 8);
  if (kind == 0) return graph.constant(random.uniform(-7, 7));
  if (kind == 1) return graph.constant(static_cast<double>(random.below(5)) * std::numbers::pi / 2);
  const Expr first = input();
  if (kind > 3) return first;
  const Expr second = input();
  return kind == 2 ? graph.subtract(graph.scale(0.5, first), second)
                   : graph.multiply(graph.call("sin", first), graph.call("cos", second));
}

}  // namespace

Circuit random_circuit(Random& random, const CircuitShape& shape) {
  Circuit circuit(shape.qubits);
  for (int i = 0; i < shape.inputs; ++i) circuit.add_input("t" + std::to_string(i));
  std::vector<int> order(shape.qubits);
  std::iota(order.begin(), order.end(), 0);
  while (std::ssize(circuit.operations) < shape.gates) {
    const Gate& gate = shape.names.empty() ? gate_table()[random.below(gate_table().size())]
                                           : *find_gate(shape.names[random.below(shape.names.size())]);
    if (gate.qubits() > shape.qubits) continue;
    random.shuffle(order);
    std::vector<Expr> angles(gate.angles);
    for (Expr& angle : angles) angle = random_angle(random, circuit);
    Operation& operation = circuit.add(gate.name, {order.begin(), order.begin() + gate.qubits()}, angles);
    if (!shape.names.empty()) continue;
    operation.inverse = random.below(6) == 0;
    for (int i = gate.qubits(); i < shape.qubits && random.below(6) == 0; ++i) {
      operation.controls.push_back({order[i], random.below(2) == 0});
    }
  }
  return circuit;
}

PauliSum random_observable(Random& random, int qubits, int terms) {
  PauliSum observable;
  for (int t = 0; t < terms; ++t) {
    Pauli pauli;
    for (int qubit = 0; qubit < qubits; ++qubit) {
      if (random.below(qubits) < 2) pauli = pauli ^ Pauli::on("XYZZ"[random.below(4)], qubit);
    }
    observable.terms.push_back({random.uniform(-1, 1), pauli});
  }
  return observable;
}

Observable listed(const PauliSum& sum) {
  Observable observable;
  for (const auto& [weight, pauli] : sum.terms) {
    PauliProduct& product = observable.terms.emplace_back(PauliTerm{weight}).pauli;
    for (int qubit = 0; qubit < kMaxPackedQubits; ++qubit) product.multiply_by(pauli.letter(qubit), qubit);
  }
  return observable;
}

Vector random_point(Random& random, std::size_t size) {
  Vector point(size);
  for (double& value : point) {
    const std::size_t kind = random.below(6);
    value = kind == 0 ? 0 : kind == 1 ? std::numbers::pi : random.uniform(-4, 4);
  }
  return point;
}

void for_each_vector_target(const std::function<void()>& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace qnag::test
