#pragma once

#include "qnag/circuit/observable.h"
#include "qnag/optimize/objective.h"
#include "qnag/problems/maxcut/graph_file.h"

namespace qnag {

constexpr std::size_t kMaxNodesForEveryCut = 31;

/// The weight of the edges that run between the nodes that are inside and the others. Node i is qubit i.
template <class IsInside>
double cut_weight(const Graph& graph, const IsInside& is_inside) {
  double cut = 0;
  for (const Graph::Edge& edge : graph.edges)
    cut += is_inside(edge.from) == is_inside(edge.to) ? 0 : edge.weight;
  return cut;
}

/// The largest cut, by an exact search. The graph has at most kMaxNodesForEveryCut nodes.
double optimal_cut(const Graph& graph);

/// Minus the cut: the sum of weight (Z Z - 1) / 2.
Observable cut_observable(const Graph& graph);

/// QAOA with inputs gamma1, beta1, gamma2, ... Each gamma is in units of the root mean square weight.
Circuit qaoa_circuit(const Graph& graph, int layers);

constexpr int kRamps = 6;

/// The best of those ramps, in which gamma rises and beta falls from layer to layer, as in annealing.
Vector qaoa_start(
    const Graph& graph, int layers, Objective& energy, const std::function<void()>& after_each = [] {});

}  // namespace qnag
