#include "qnag/problems/energy.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace qnag {

EnergyProblem::EnergyProblem(Circuit from_circuit, Observable from_observable, const Hardware& on)
    : circuit(std::move(from_circuit)),
      observable(std::move(from_observable)),
      hardware(on),
      compiled(std::make_shared<const CompiledCircuit>(compile(
          circuit, std::vector{as_misread(observable, on.noise.readout)}, {.precision = on.precision}))) {}

double EnergyProblem::cycles() const {
  const double noisy =
      static_cast<double>(circuit.operations.size()) * (2e4 + std::ldexp(4, 2 * circuit.qubits));
  return hardware.noise.on_gates() ? noisy : estimated_cycles(compiled->plan, 1);
}

Estimator& Energy::estimator() {
  if (!estimator_)
    estimator_.emplace(problem_.circuit, std::span(&problem_.observable, 1), problem_.hardware.noise,
                       problem_.hardware.precision);
  return *estimator_;
}

double Energy::evaluate(std::span<const double> point, std::span<double> gradient) {
  if (problem_.hardware.noise.on_gates()) return sample(point, gradient, {});
  if (!exact_) exact_.emplace(problem_.compiled);
  return gradient.empty() ? exact_->value(point) : exact_->value_and_gradient(point, gradient);
}

double Energy::sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) {
  Random random(draw.seed, Purpose::shots, draw.number);
  const Estimate estimate = estimator().readouts(point, draw.shots, random);
  sample_error_ = estimate.errors[0];
  if (!gradient.empty())
    std::ranges::copy(estimator().gradient(point, Vector{1}, draw.shots, random).values, gradient.begin());
  return estimate.values[0];
}

std::uint64_t Energy::shots_taken(const Draw& draw, bool with_gradient) {
  return draw.shots * (1 + (with_gradient ? estimator().circuits_for_gradient() : 0));
}

Vector Energy::metric(std::span<const double> point) {
  if (problem_.hardware.noise.on_gates()) return Objective::metric(point);
  if (!metric_) metric_.emplace(problem_.circuit);
  return metric_->at(point);
}

}  // namespace qnag
