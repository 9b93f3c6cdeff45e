#include "qnag/problems/maxcut/maxcut.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "qnag/base/interrupt.h"

namespace qnag {

namespace {

// Branch and bound, for the first k nodes and then for one more. The last node is placed first. The nodes
// that are still free can add no more than their own best cut, which is known, and the heavier of their
// edges to either side.
class CutSearch {
 public:
  explicit CutSearch(const Graph& graph) : nodes_(static_cast<int>(graph.nodes.size())) {
    for (const auto& [from, to, weight] : graph.edges)
      weights_[std::max(from, to)][std::min(from, to)] += weight;
  }

  Mask best_side() {
    for (int count = 1; count <= nodes_; ++count) {
      best_cuts_[count] = -HUGE_VAL;
      best_ = &best_cuts_[count];
      const Weights none{};
      place(count - 1, {&weights_[count - 1], &none}, 0, 0);  // swapping the sides changes nothing
    }
    return best_side_;
  }

 private:
  using Weights = std::array<double, kMaxNodesForEveryCut + 1>;

  // `to_side` has each free node's weight to the nodes that are placed on either side.
  void place(int free, std::array<const Weights*, 2> to_side, double cut, Mask side) {
    constexpr int kFreeNodesOfAPause = 12;
    if (free == kFreeNodesOfAPause) abandon_if_overdue();
    double bound = cut + best_cuts_[free];
    for (int i = 0; i < free; ++i) bound += std::max((*to_side[0])[i], (*to_side[1])[i]);
    if (bound <= *best_) return;
    if (free == 0) {
      *best_ = cut;
      best_side_ = side;
      return;
    }
    const int node = free - 1;
    const int better = (*to_side[0])[node] > (*to_side[1])[node] ? 1 : 0;
    for (const int own : {better, 1 - better}) {
      Weights& grown = grown_[node];
      for (int i = 0; i < node; ++i) grown[i] = (*to_side[own])[i] + weights_[node][i];
      std::array next = to_side;
      next[own] = &grown;
      place(node, next, cut + (*to_side[1 - own])[node], own == 1 ? side | bit(node) : side);
    }
  }

  int nodes_;
  std::array<Weights, kMaxNodesForEveryCut> weights_{};  // to the lower nodes
  std::array<Weights, kMaxNodesForEveryCut> grown_{};
  Weights best_cuts_{};  // among the first so many nodes
  double* best_ = nullptr;
  Mask best_side_ = 0;
};

}  // namespace

double optimal_cut(const Graph& graph) {
  const Mask side = CutSearch(graph).best_side();
  return cut_weight(graph, [&](int node) { return (side & bit(node)) != 0; });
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

Vector qaoa_start(const Graph& graph, int layers, Objective& energy,
                  const std::function<void()>& after_each) {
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
      after_each();
    }
  }
  return best.second;
}

}  // namespace qnag
