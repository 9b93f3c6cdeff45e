#include <cmath>
#include <map>
#include <numeric>

#include "qnag/circuit/transform.h"
#include "qnag/problems/circuit_hints.h"

namespace qnag {
namespace {

// What one angle of an operation turns.
struct Turning {
  double weight = 0;
  bool is_one_rotation = false;
};

Turning turning_of(const Operation& operation, std::size_t angle) {
  Turning turning;
  if (operation.transform) {
    if (!operation.transform->generator) return {1};
    const std::vector<PauliTerm>& terms = operation.transform->generator->terms;
    for (std::size_t i = angle; i < terms.size(); i += operation.all_angles().size())
      turning.weight = std::hypot(turning.weight, 2 * terms[i].weight);
    return turning;
  }
  int rotations = 0;
  for (const GateStep& step : operation.gate->steps) {
    const bool is_controlled =
        !operation.controls.empty() || step.pattern.find('c') != std::string_view::npos;
    const bool is_global = !is_controlled && step.pattern.find_first_not_of('I') == std::string_view::npos;
    if (step.weights[angle] == 0 || is_global) continue;
    const bool is_phase = step.pattern.find_first_not_of("Ic") == std::string_view::npos;
    turning.weight += std::abs(step.weights[angle]) / (is_phase ? 2 : 1);
    rotations += is_controlled && !is_phase ? 2 : 1;
  }
  turning.is_one_rotation = rotations == 1;
  return turning;
}

}  // namespace

// Rotations on the same qubits may add up, and those on different ones add as if at random.
std::vector<Variation> variations_of(const Circuit& circuit) {
  std::vector<std::map<std::vector<int>, double>> by_qubits(circuit.inputs.size());
  std::vector<int> rotations(circuit.inputs.size());
  for (const Operation& operation : circuit.operations) {
    for (std::size_t angle = 0; angle < operation.all_angles().size(); ++angle) {
      for (const auto& [node, weight] : circuit.angles.affine(operation.all_angles()[angle]).terms) {
        if (circuit.angles[node].kind != ExprKind::variable) return {};
        const Turning turning = turning_of(operation, angle);
        by_qubits[circuit.angles[node].left][operation.touched()] += std::abs(weight) * turning.weight;
        rotations[circuit.angles[node].left] += turning.is_one_rotation ? 1 : 2;
      }
    }
  }
  std::vector<Variation> variations(by_qubits.size());
  for (std::size_t i = 0; i < variations.size(); ++i) {
    for (const auto& [qubits, weight] : by_qubits[i])
      variations[i].frequency = std::hypot(variations[i].frequency, weight);
    variations[i].is_sinusoid = rotations[i] == 1;
  }
  return variations;
}

}  // namespace qnag
