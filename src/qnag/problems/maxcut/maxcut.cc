#include "qnag/problems/maxcut/maxcut.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "qnag/base/threads.h"

namespace qnag {

double optimal_cut(const Graph& graph) {
  std::vector<std::vector<std::pair<int, double>>> neighbours(graph.nodes.size());
  for (const Graph::Edge& edge : graph.edges) {
    neighbours[edge.from].emplace_back(edge.to, edge.weight);
    neighbours[edge.to].emplace_back(edge.from, edge.weight);
  }
  // The last node stays put, since swapping the sides changes nothing. A Gray code moves one node at a time.
  const int free_nodes = static_cast<int>(graph.nodes.size()) - 1;
  const int walked = std::min(free_nodes, 16);
  Vector best(bit(free_nodes - walked));
  parallel_for(best.size(), [&](std::size_t high, int) {
    Mask side = high << walked;
    Mask best_side = side;
    double gain = 0;
    double best_gain = 0;
    for (Mask move = 1; move < bit(walked); ++move) {
      const int node = std::countr_zero(move);
      side ^= bit(node);
      for (const auto& [other, weight] : neighbours[node])
        gain += weight * (2 * static_cast<int>(((side >> node) ^ (side >> other)) & 1U) - 1);
      if (gain > best_gain) std::tie(best_gain, best_side) = std::pair(gain, side);
    }
    best[high] = cut_weight(graph, [&](int node) { return (best_side & bit(node)) != 0; });
  });
  return std::ranges::max(best);
}

Observable cut_observable(const Graph& graph) {
  Observable observable{{{0, {}}}};
  for (const Graph::Edge& edge : graph.edges) {
    observable.terms.front().weight -= edge.weight / 2;
    observable.terms.push_back({edge.weight / 2, z_on(edge.from, edge.to)});
  }
  return observable;
}

Circuit qaoa_circuit(const Graph& graph, int layers) {
  constexpr int kMaxLayers = 1000;
  if (layers < 1 || layers > kMaxLayers) reject("layers is {}, but must be from 1 to {}", layers, kMaxLayers);
  if (graph.nodes.size() > kMaxQubits)
    reject("the graph has {} nodes and each needs a qubit, but a circuit has at most {}", graph.nodes.size(),
           kMaxQubits);
  Vector weights;
  for (const Graph::Edge& edge : graph.edges) weights.push_back(edge.weight);
  const double typical =
      norm(weights) > 0 ? norm(weights) / std::sqrt(static_cast<double>(weights.size())) : 1;

  Circuit circuit(static_cast<int>(graph.nodes.size()));
  for (int q = 0; q < circuit.qubits; ++q) circuit.add("h", {q});
  for (int layer = 1; layer <= layers; ++layer) {
    const Expr gamma = circuit.add_input(fmt::format("gamma{}", layer));
    const Expr twice_beta = circuit.angles.scale(2, circuit.add_input(fmt::format("beta{}", layer)));
    for (const Graph::Edge& edge : graph.edges)
      circuit.add("rzz", {edge.from, edge.to}, {circuit.angles.scale(-edge.weight / typical, gamma)});
    for (int q = 0; q < circuit.qubits; ++q) circuit.add("rx", {q}, {twice_beta});
  }
  return circuit;
}

Vector qaoa_start(const Graph& graph, int layers, Objective& energy) {
  // One layer's best gamma on a regular graph is about 1 / sqrt(degree).
  const double degree = 2 * static_cast<double>(graph.edges.size()) / static_cast<double>(graph.nodes.size());
  std::pair<double, Vector> best(HUGE_VAL, {});
  for (const double gamma : {2.0, 1.3, 0.7}) {
    for (const double beta : {0.7, 0.35}) {
      Vector ramp;
      for (int layer = 0; layer < layers; ++layer) {
        const double progress = (layer + 0.5) / layers;
        ramp.insert(ramp.end(), {gamma / std::sqrt(degree) * progress, beta * (1 - progress)});
      }
      if (!energy.has_exact_value()) return ramp;
      best = std::min(best, {energy.evaluate(ramp, {}), ramp});
    }
  }
  return best.second;
}

}  // namespace qnag
