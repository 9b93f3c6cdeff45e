#include "qnag/methods/state_vector/tangents.h"

#include <algorithm>
#include <array>
#include <utility>

#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/numerics/block_math.h"

namespace qnag {
namespace {

void add_states(Evaluator& evaluator, std::size_t length, std::span<const ShiftedState> shifts,
                const Vector& angles, double* tangents, std::size_t stride) {
  constexpr std::size_t kMaxLanes = 8;
  for (std::size_t a = 0; a < angles.size(); ++a)
    std::fill_n(evaluator.inputs() + a * kBlockRows, kBlockRows, angles[a]);
  for (std::size_t row = 0; row < shifts.size(); ++row) {
    if (shifts[row].shift != 0) evaluator.inputs()[shifts[row].angle * kBlockRows + row] += shifts[row].shift;
  }
  evaluator.for_each_state(shifts.size(), [&](const StoredRows& states) {
    const std::span own = shifts.subspan(states.first, states.count);
    if (!states.rows_in_lanes)
      return add_scaled({tangents + own[0].tangent * stride, length}, own[0].weight, {states.psi, length});
    std::array<double, kMaxLanes> weights{};
    std::array<double*, kMaxLanes> rows{};
    for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
      rows[lane] = tangents + own[std::min(lane, own.size() - 1)].tangent * stride;
      if (lane < own.size()) weights[lane] = own[lane].weight;
    }
    block_math().add_lanes(states.psi, length, weights.data(), rows.data());
  });
}

}  // namespace

Program state_vector_tangents(const Circuit& circuit, Cost cost) {
  std::vector<Lowered> ways = lower_each_way(circuit);
  Lowered& way = *std::ranges::min_element(ways, {}, [](const Lowered& each) {
    return each.rotations.size() * (each.framing == Framing::cliffords ? 3 : 2);
  });
  TangentSpace space;
  Circuit separated(circuit.qubits);
  for (Rotation& rotation : way.rotations) {
    if (rotation.angle.is_constant()) continue;
    space.is_controlled.push_back(!rotation.controls.empty());
    space.angles.push_back(std::exchange(rotation.angle, separated.angles.affine(separated.add_input(""))));
  }
  const auto compiled = std::make_shared<const CompiledCircuit>(compile_lowered(
      separated, {&way, 1}, {.row_inputs = space.angles.size(), .rows = space.angles.size() + 1}));
  const Plan& plan = compiled->plan;
  space.length = compiled->state_bytes() / sizeof(double) >> (plan.rows_in_lanes ? plan.lane_bits : 0);
  space.imaginary_offset = plan.is_real ? 0 : bit(plan.bits_in_lanes());
  space.adder = [compiled, length = space.length] {
    return std::make_unique<TangentSpace::AddStates>(
        [evaluator = std::make_shared<Evaluator>(*compiled), length](auto&&... arguments) {
          add_states(*evaluator, length, arguments...);
        });
  };
  cost.cycles = estimated_cycles(plan, kBlockRows);
  cost.fills_threads = !plan.is_one_tile;
  return {.cost = cost, .tangents = std::move(space)};
}

}  // namespace qnag
