#include "qnag/simulate/metric.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

// Real and imaginary parts in turn, so that Re <a|b> is a plain dot product.
Vector state_at(StateProgram& program, const Vector& angles) {
  StateVector state(best_kernels(Precision::double_));
  program.run(angles, state);
  Vector parts;
  for (const std::complex<double> amplitude : state.amplitudes())
    parts.insert(parts.end(), {amplitude.real(), amplitude.imag()});
  return parts;
}

SeparateAngles separate_active(Circuit circuit, const Hardware& hardware) {
  if (hardware.noise.on_gates())
    reject("natural-nag needs the metric of one noiseless circuit, but its gates have noise");
  drop_idle_qubits(circuit);
  require_states_fit(circuit.qubits, 1, Precision::double_);
  return separate_angles(circuit);
}

}  // namespace

Metric::Metric(const Circuit& circuit, const Hardware& hardware)
    : Metric(separate_active(circuit, hardware), circuit.inputs.size()) {}

Metric::Metric(const SeparateAngles& separate, std::size_t inputs)
    : angles_(separate.graph, separate.angles) {
  const auto count = static_cast<double>(inputs);
  require_memory(
      (count + 4 * thread_count()) * std::ldexp(16, separate.circuit.qubits) + 32 * count * count,
      fmt::format("the metric of {} on {} qubits", counted(inputs, "parameter"), separate.circuit.qubits));
  programs_.push_back(plan_state(separate.circuit, best_kernels(Precision::double_)).program);
}

Vector Metric::at(std::span<const double> inputs) {
  const std::size_t size = inputs.size();
  const Vector angles = angles_.evaluate(inputs);
  std::vector<std::vector<std::pair<std::size_t, double>>> uses(
      size);  // of each input: an angle, and its slope
  Vector one_angle(angles.size());
  Vector slopes(size);
  for (std::size_t a = 0; a < angles.size(); ++a) {
    one_angle[a] = 1;
    angles_.differentiate(one_angle, slopes);
    one_angle[a] = 0;
    for (std::size_t i = 0; i < size; ++i) {
      if (slopes[i] != 0) uses[i].emplace_back(a, slopes[i]);
    }
  }

  const Vector psi = state_at(programs_.front(), angles);
  Vector i_psi(psi.size());
  for (std::size_t k = 0; k < psi.size(); ++k) i_psi[k] = k % 2 == 0 ? -psi[k + 1] : psi[k - 1];
  // The derivative of a state by a rotation's angle is half the state with that angle greater by pi.
  while (programs_.size() < std::min<std::size_t>(thread_count(), size))
    programs_.push_back(programs_.front());
  std::vector<Vector> tangents(size, Vector(psi.size()));
  parallel_for(size, [&](std::size_t i, int worker) {
    for (const auto& [a, slope] : uses[i]) {
      Vector moved = angles;
      moved[a] += std::numbers::pi;
      add_scaled(tangents[i], slope / 2, state_at(programs_[worker], moved));
    }
    add_scaled(tangents[i], -dot(psi, tangents[i]), psi);
    add_scaled(tangents[i], -dot(i_psi, tangents[i]), i_psi);
  });
  Vector metric(size * size);
  parallel_for(size, [&](std::size_t i, int) {
    for (std::size_t j = 0; j <= i; ++j)
      metric[i * size + j] = metric[j * size + i] = dot(tangents[i], tangents[j]);
  });
  return metric;
}

}  // namespace qnag
