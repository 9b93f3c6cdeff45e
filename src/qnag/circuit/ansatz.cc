#include "qnag/circuit/ansatz.h"

#include <bit>
#include <numbers>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

void add_rotation_layer(Circuit& circuit, std::string_view gate, std::string_view prefix,
                        std::size_t& count) {
  for (int q = 0; q < circuit.qubits; ++q)
    circuit.add(gate, {q}, {circuit.add_input(fmt::format("{}{}", prefix, count++))});
}

void check_layers(int layers, int least, int qubits) {
  constexpr double kMaxRotations = 1e6;
  constexpr int kMaxLayers = 10'000;
  if (layers < least || layers > kMaxLayers)
    reject("layers is {}, but must be from {} to {}", layers, least, kMaxLayers);
  if (static_cast<double>(qubits) * layers > kMaxRotations)
    reject("{} layers on {} qubits are too many: their product is at most a million", layers, qubits);
}

}  // namespace

Circuit ring_classifier_circuit(int qubits, int layers) {
  check_layers(layers, 1, qubits);
  Circuit circuit(qubits);
  std::size_t count = 0;
  for (int layer = 1; layer <= layers; ++layer) {
    add_rotation_layer(circuit, "ry", "a", count);
    if (layer == layers) break;
    add_rotation_layer(circuit, "rz", "a", count);
    for (int q = 0; q < (qubits > 2 ? qubits : qubits - 1); ++q) circuit.add("cz", {q, (q + 1) % qubits});
  }
  return circuit;
}

void append_ansatz(Circuit& circuit, std::string_view name, int layers) {
  if (name != "efficient-su2" && name != "real-amplitudes") {
    reject("there is no ansatz {}; choose efficient-su2 or real-amplitudes", quote(name));
  }
  check_layers(layers, 0, circuit.qubits);
  std::size_t count = 0;
  for (int layer = 0; layer <= layers; ++layer) {
    for (int q = circuit.qubits - 2; q >= 0 && layer > 0; --q) circuit.add("cx", {q, q + 1});
    add_rotation_layer(circuit, "ry", "theta", count);
    if (name == "efficient-su2") add_rotation_layer(circuit, "rz", "theta", count);
  }
}

Circuit zz_feature_map(int features, int repetitions) {
  Circuit circuit(features);
  ExprGraph& graph = circuit.angles;
  for (int q = 0; q < features; ++q) circuit.add_input(fmt::format("x{}", q));
  const auto from_pi = [&](int q) {
    const Expr pi = graph.constant(std::numbers::pi);
    return graph.subtract(pi, graph.variable(q));
  };
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    for (int q = 0; q < features; ++q) circuit.add("h", {q});
    for (int q = 0; q < features; ++q) circuit.add("p", {q}, {graph.scale(2, graph.variable(q))});
    for (int a = 0; a < features; ++a) {
      for (int b = a + 1; b < features; ++b) {
        circuit.add("cx", {a, b});
        circuit.add("p", {b}, {graph.scale(2, graph.multiply(from_pi(a), from_pi(b)))});
        circuit.add("cx", {a, b});
      }
    }
  }
  return circuit;
}

Circuit amplitude_encoding(std::size_t features) {
  Circuit circuit(static_cast<int>(std::bit_width(features)));
  ExprGraph& graph = circuit.angles;
  // weights[q][k]: the squared length of the amplitudes whose index, without its q lowest bits, is k.
  std::vector<std::vector<Expr>> weights(1);
  for (std::size_t i = 0; i < features; ++i) {
    const Expr x = circuit.add_input(fmt::format("x{}", i));
    weights[0].push_back(graph.multiply(x, x));
  }
  weights[0].push_back(graph.constant(1));
  for (int q = 1; q < circuit.qubits; ++q) {
    const std::vector<Expr>& finer = weights.back();
    std::vector<Expr> sums;
    for (std::size_t k = 0; k < finer.size(); k += 2)
      sums.push_back(k + 1 < finer.size() ? graph.add(finer[k], finer[k + 1]) : finer[k]);
    weights.push_back(std::move(sums));
  }
  // From the top qubit down, each rotation shares a block's weight between its two halves.
  for (int q = circuit.qubits - 1; q >= 0; --q) {
    for (std::size_t k = 0; k + 1 < weights[q].size(); k += 2) {
      const Expr lower = graph.add(weights[q][k], graph.constant(1e-200));  // never 0 / 0
      const Expr ratio = graph.binary(ExprKind::divide, weights[q][k + 1], lower);
      Operation& rotation =
          circuit.add("ry", {q}, {graph.scale(2, graph.call("arctan", graph.call("sqrt", ratio)))});
      for (int above = q + 1; above < circuit.qubits; ++above)
        rotation.controls.push_back({above, (k & bit(above - q)) != 0});
    }
  }
  return circuit;
}

}  // namespace qnag
