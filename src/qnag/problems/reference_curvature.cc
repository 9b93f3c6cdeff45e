// With every Clifford gate in the frame, the reference state is |0>. A tangent is then a few basis states,
// and no state vector is needed.

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <optional>
#include <unordered_map>

#include "qnag/base/interrupt.h"
#include "qnag/circuit/transform.h"
#include "qnag/lowering/narrow.h"
#include "qnag/lowering/rotations/rewrites.h"
#include "qnag/problems/circuit_hints.h"

namespace qnag {
namespace {

constexpr double kMinShare = 1e-3;

using Tangent = std::map<Mask, std::complex<double>>;

// t_i is the sum over i's rotations of -(i / 2) weight P |0>, less its part along |0>.
std::optional<std::vector<Tangent>> tangents_at_zero(const Circuit& circuit, Frame& frame) {
  auto rotations = lower_gates(circuit.angles, circuit.operations, Framing::cliffords, frame);
  if (!rotations) return std::nullopt;
  std::vector<Tangent> tangents(circuit.inputs.size());
  for (const auto& [pauli, angle, controls] : *rotations) {
    if (angle.constant != 0) return std::nullopt;
    for (const auto& [node, weight] : angle.terms) {
      if (circuit.angles[node].kind != ExprKind::variable) return std::nullopt;
      if (pauli.x != 0 && std::ranges::none_of(controls, &Control::value))
        tangents[circuit.angles[node].left][pauli.x] += weight / 2 * power_of_i(pauli.y_count() + 3);
    }
  }
  for (Tangent& tangent : tangents)
    std::erase_if(tangent, [](const auto& entry) { return entry.second == 0.0; });
  return tangents;
}

// H - <0|H|0>, between basis states.
class ShiftedOperator {
 public:
  explicit ShiftedOperator(const PauliSum& observable) {
    for (const PackedTerm& term : observable.terms) {
      by_flip_[term.pauli.x].push_back(term);
      if (term.pauli.x == 0) by_flip_[0].push_back({-term.weight, {}});
    }
  }

  [[nodiscard]] double curvature(const Tangent& left, const Tangent& right) const {
    std::complex<double> sum = 0;
    for (const auto& [row, left_amplitude] : left) {
      for (const auto& [column, right_amplitude] : right) {
        const auto found = by_flip_.find(row ^ column);
        if (found == by_flip_.end()) continue;
        std::complex<double> entry = 0;
        for (const auto& [weight, pauli] : found->second)
          entry += weight * power_of_i(pauli.y_count() + (parity(column & pauli.z) ? 2 : 0));
        sum += std::conj(left_amplitude) * entry * right_amplitude;
      }
    }
    return 2 * sum.real();
  }

 private:
  std::unordered_map<Mask, std::vector<PackedTerm>> by_flip_;
};

bool is_well_conditioned(Eigen::MatrixXd matrix) {
  constexpr int kPowerSteps = 20;
  Eigen::VectorXd direction = matrix.diagonal();
  for (int step = 0; step < kPowerSteps; ++step) direction = matrix * direction.normalized();
  matrix.diagonal().array() -= kMinShare * std::max(direction.norm(), matrix.diagonal().maxCoeff());
  return matrix.llt().info() == Eigen::Success;
}

}  // namespace

Vector reference_curvature(const Circuit& written, const Observable& observable) {
  constexpr std::size_t kMaxForMatrix = 1500;
  if (written.has_noise() || !is_static(written)) return {};
  Circuit circuit = written;
  std::vector<Observable> readouts = {observable};
  std::vector<Output> no_states;
  ReadoutErrors no_errors;
  if (circuit.qubits > kMaxPackedQubits) narrow_to_readouts(circuit, readouts, no_states, no_errors);
  if (circuit.qubits > kMaxPackedQubits || circuit.inputs.empty() || has_transforms(circuit)) return {};
  Frame frame(circuit.qubits);
  const std::optional<std::vector<Tangent>> tangents = tangents_at_zero(circuit, frame);
  if (!tangents) return {};
  const ShiftedOperator shifted(image_of(pack(readouts[0]), frame));

  const std::size_t size = tangents->size();
  Vector diagonal(size);
  std::ranges::transform(*tangents, diagonal.begin(),
                         [&](const Tangent& each) { return shifted.curvature(each, each); });
  if (!(std::ranges::min(diagonal) > kMinShare * std::ranges::max(diagonal) &&
        std::ranges::min(diagonal) > 0))
    return {};
  if (size > kMaxForMatrix) return diagonal;
  Vector matrix(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    abandon_if_overdue();
    for (std::size_t j = 0; j <= i; ++j)
      matrix[i * size + j] = matrix[j * size + i] = shifted.curvature((*tangents)[i], (*tangents)[j]);
  }
  return is_well_conditioned(
             Eigen::Map<Eigen::MatrixXd>(matrix.data(), std::ssize(diagonal), std::ssize(diagonal)))
             ? matrix
             : Vector();
}

}  // namespace qnag
