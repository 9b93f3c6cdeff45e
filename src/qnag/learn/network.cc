#include "qnag/learn/network.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/ansatz.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

// Z on each qubit and then, nearest first, Z Z on pairs. They all come from the same measurement.
std::vector<Observable> z_readouts(const std::vector<int>& qubits, std::size_t wanted) {
  std::vector<Observable> readouts;
  for (std::size_t distance = 0; distance < qubits.size(); ++distance) {
    for (std::size_t i = 0; i + distance < qubits.size() && (distance == 0 || readouts.size() < wanted);
         ++i) {
      readouts.push_back({{{1, z_on(qubits[i], qubits[i + distance])}}});
    }
  }
  return readouts;
}

// A circuit that is wider than a state can be is laid out for a device, and its idle qubits say nothing.
std::vector<int> qubits_to_read(const Circuit& circuit) {
  constexpr int kMaxReadWhole = 32;
  if (circuit.qubits > kMaxReadWhole) {
    Circuit active = circuit;
    return drop_idle_qubits(active);
  }
  std::vector<int> all(circuit.qubits);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Network head_only(const Task& task) {
  return {.features = task.features,
          .outputs = std::max<std::size_t>(task.classes, 1),
          .loss = task.classes > 0 ? Loss::cross_entropy : Loss::squared_error};
}

}  // namespace

Network quantum_network(const Task& task, std::optional<int> qubits, std::optional<int> layers) {
  const int width = qubits.value_or(task.classes <= 4 ? 4 : task.classes <= 16 ? 6 : 8);
  Network network = head_only(task);
  network.has_encoder = true;
  network.row_inputs =
      network.circuit.emplace(ring_classifier_circuit(width, layers.value_or(3))).inputs.size();
  network.readouts = z_readouts(qubits_to_read(*network.circuit),
                                std::cmp_greater(task.classes, width) ? 2 * task.classes : 0);
  return network;
}

Network circuit_network(const Task& task, Circuit circuit) {
  Network network = head_only(task);
  network.row_inputs = task.features;
  const std::vector<int> qubits = qubits_to_read(circuit);
  network.readouts = z_readouts(qubits, 2 * task.classes + qubits.size());
  network.circuit = std::move(circuit);
  return network;
}

Network classical_network_like(const Network& other) {
  const std::size_t per_unit = other.features + 1 + other.outputs;
  return {.features = other.features,
          .has_encoder = true,
          .row_inputs = std::max<std::size_t>(1, (other.size() - other.outputs + per_unit / 2) / per_unit),
          .outputs = other.outputs,
          .loss = other.loss};
}

Network linear_network(const Task& task) {
  Network network = head_only(task);
  network.penalty.head =
      task.classes > 0 ? 1 : 1e-6;  // scikit-learn's C = 1; plain least squares, made unique
  return network;
}

Network least_squares_network(const Task& task) {
  return {
      .features = task.features, .outputs = task.classes, .has_bias = false, .loss = Loss::one_hot_squares};
}

Vector random_parameters(const Network& network, Random& random, double width) {
  Vector parameters;
  const auto draw = [&](std::size_t count, const auto& next) {
    std::generate_n(std::back_inserter(parameters), count, next);
  };
  const Linear encoder = network.encoder();
  const Linear head = network.head();
  draw(encoder.weights(),
       [&] { return width * random.normal() / std::sqrt(static_cast<double>(network.features)); });
  draw(encoder.size() - encoder.weights(), [&] { return random.uniform(-1, 1); });
  draw(network.circuit_parameters(), [&] { return random.uniform(-0.3, 0.3); });
  draw(head.weights(), [&] { return 0.1 * random.normal(); });
  parameters.resize(network.size());
  return parameters;
}

Penalty penalty_of(const Network& network, double strength) {
  if (!network.has_encoder) return {.head = 0.04 * strength};
  if (network.loss == Loss::squared_error) strength *= 0.3;
  // Features are divided by the root of their number, so their weights grow with it. The head's share grows
  // slowly, as it must stay free to use the few columns that a strong penalty leaves.
  return {.columns = strength * std::sqrt(static_cast<double>(network.features)) / 2,
          .head = 0.3 * std::sqrt(strength)};
}

FeatureInputs put_feature_inputs_first(const Circuit& circuit, const std::string& patterns) {
  std::vector<std::uint32_t> order;
  std::vector<bool> taken(circuit.inputs.size());
  for (const std::string_view part : split(patterns, ',')) {
    const std::string pattern(part);
    const std::size_t before = order.size();
    for (std::uint32_t i = 0; i < taken.size(); ++i) {
      const std::string& name = circuit.inputs[i];
      // Qiskit writes x[0] as _x_0_, and x* should find it.
      const auto matches_from = [&](std::size_t start) {
        return fnmatch(pattern.c_str(), &name[start], 0) == 0;
      };
      if (taken[i] || !(name == pattern || matches_from(0) || (name.starts_with('_') && matches_from(1))))
        continue;
      taken[i] = true;
      order.push_back(i);
    }
    if (order.size() > before) continue;
    reject("{}: --inputs must name the inputs that take features, as in 'x*'; {} matches none of {}",
           circuit.source, quote(pattern),
           circuit.inputs.empty() ? "them, as it has none" : quote_list(circuit.inputs, 20));
  }
  const std::size_t count = order.size();
  for (std::uint32_t i = 0; i < taken.size(); ++i) {
    if (!taken[i]) order.push_back(i);
  }
  std::vector<std::string> names;
  std::vector<std::uint32_t> place(order.size());
  for (const std::uint32_t input : order) {
    place[input] = static_cast<std::uint32_t>(names.size());
    names.push_back(circuit.inputs[input]);
  }
  return {substitute_inputs(circuit, std::move(names),
                            [&](ExprGraph& graph, std::uint32_t i) { return graph.variable(place[i]); }),
          count};
}

}  // namespace qnag
