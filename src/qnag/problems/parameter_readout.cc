#include "qnag/problems/parameter_readout.h"

#include <algorithm>
#include <cmath>

#include "qnag/methods/draws.h"

namespace qnag {
namespace {

Circuit turns_of_one_qubit(std::size_t count) {
  Circuit circuit(1);
  for (std::size_t i = 0; i < count; ++i) circuit.add("ry", {0}, {circuit.add_input("")});
  return circuit;
}

}  // namespace

ParameterReadout::ParameterReadout(std::size_t per_qubit, const SimulatorOptions& simulator)
    : per_qubit_(per_qubit),
      one_qubit_(turns_of_one_qubit(per_qubit), std::vector{Observable::z(0)},
                 {simulator.noise, simulator.precision}),
      evaluator_(one_qubit_.evaluator()) {}

ParameterReadout::Reading ParameterReadout::read(std::span<const double> point, std::uint64_t shots,
                                                 Random& random) {
  if (std::ranges::any_of(point, [](double x) { return std::isnan(x); })) return {NAN, NAN};
  double all_zeros = 1;
  double all_ones = 1;
  Vector angles(per_qubit_);
  for (std::size_t first = 0; first < point.size(); first += per_qubit_) {
    for (std::size_t i = 0; i < per_qubit_; ++i)
      angles[i] = 2 * std::asin(std::sqrt(std::clamp(point[first + i], 0.0, 1.0)));
    const double z = std::clamp(evaluate_point(*evaluator_, angles, {}), -1.0, 1.0);
    all_zeros *= (1 + z) / 2;
    all_ones *= (1 - z) / 2;
  }
  double counts[3] = {};
  const double outcomes[] = {all_zeros, all_ones, std::max(0.0, 1 - all_zeros - all_ones)};
  draw_counts(outcomes, shots, random, [&](Mask outcome, double count) { counts[outcome] = count; });
  return {all_zeros - all_ones, (counts[0] - counts[1]) / static_cast<double>(shots)};
}

}  // namespace qnag
