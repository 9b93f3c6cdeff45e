#include "qnag/methods/subspace/counts.h"

#include <algorithm>

#include "qnag/base/memory.h"
#include "qnag/methods/subspace/cost_model.h"
#include "qnag/methods/task.h"
#include "qnag/numerics/lowest_eigenvalue.h"

namespace qnag {
namespace {

using subspace::ConservingCircuit;
using subspace::Move;

std::optional<ConservingCircuit> moves_of(const Circuit& circuit) {
  if (why_not_pure(circuit) || has_transforms(circuit) || circuit.qubits > subspace::kMaxQubits)
    return std::nullopt;
  return subspace::find_moves(circuit);
}

}  // namespace

// It decides whether a result has a reference energy, so it does not follow the fitted rates.
bool afford_eigenvalue(const ConservingCircuit& counts, const Observable& observable, double& cycles) {
  constexpr double kMinSteps = 8;
  subspace::CostModel estimate(counts, static_cast<int>(counts.stored_as.size()));
  estimate.add_readout(observable);
  const Cost& cost = estimate.cost;
  const auto at_fixed_rates = [&](std::initializer_list<std::pair<const Rate*, double>> rates) {
    double sum = 0;
    for (const auto& [rate, fixed] : rates) {
      const auto work = std::ranges::find(cost.work, rate, &Work::rate);
      sum += work == cost.work.end() ? 0 : fixed * work->amount;
    }
    return sum;
  };
  using namespace subspace;
  const double setup =
      at_fixed_rates({{&kListedLine, 2000}, {&kMatrixEntry, 30}, {&kListEntry, 400}, {&kCompiledTerm, 1500}});
  const double step = at_fixed_rates({{&kReadInMatrix, 0.5}, {&kReadInList, 3}});
  if (setup + kMinSteps * step > cycles || !fits_in_memory(cost.bytes + 500 * estimate.size())) return false;
  cycles -= setup;
  return true;
}

bool conserves_in_halves(const Circuit& circuit, std::array<int, 2> ones) {
  const std::optional<ConservingCircuit> found = moves_of(circuit);
  if (!found) return false;
  std::vector<int> half_of(circuit.qubits);  // of each stored qubit
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
    const int half = half_of[found->stored_as[qubit]] = 2 * qubit / circuit.qubits;
    ones[half] -= found->occupied.has(found->stored_as[qubit]) ? 1 : 0;
  }
  const auto keeps_halves = [&](const Move& move) {
    int change = 0;
    for_each_bit(move.pattern.flip, [&](int qubit) {
      change += half_of[qubit] * (move.pattern.value.has(qubit) != found->occupied.has(qubit) ? -1 : 1);
    });
    return change == 0;
  };
  return ones == std::array{0, 0} && std::ranges::all_of(found->moves, keeps_halves);
}

Reach reach_of(const Circuit& circuit, const Observable& observable, double cycles) {
  std::optional<ConservingCircuit> found = moves_of(circuit);
  if (!found || found->sets.empty()) return {};
  if (!afford_eigenvalue(*found, observable, cycles)) return {true};

  const subspace::Space space(std::move(*found));
  const std::vector<subspace::FramedTerm> terms = subspace::framed_terms(observable, space.circuit.frame);
  const bool is_complex =
      std::ranges::any_of(terms, [](const auto& term) { return term.pauli.y_count() % 2 == 1; });
  const subspace::Operator matrix(terms, space.rows, space.columns, is_complex);
  Vector diagonal(space.size() * (is_complex ? 2 : 1));
  for (std::size_t i = 0; i < diagonal.size() && !matrix.diagonal().empty(); ++i)
    diagonal[i] = matrix.diagonal()[is_complex ? i / 2 : i];
  const double step_cycles = matrix.cycles() + 30 * static_cast<double>(diagonal.size());
  return {true, davidson_eigenvalue(
                    [&](std::span<const double> in, std::span<double> out) { matrix.apply(in, out); },
                    diagonal, static_cast<int>(std::min(1e4, cycles / step_cycles)))};
}

}  // namespace qnag
