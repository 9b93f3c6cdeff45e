// Runs a part step by step, and builds the table of kernels for each vector target.

#include "qnag/methods/subspace/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/methods/subspace/kernels.cc"
#include <hwy/foreach_target.h>

#include "qnag/methods/subspace/phases-inl.h"
#include "qnag/methods/subspace/products-inl.h"
#include "qnag/methods/subspace/turns-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::subspace::HWY_NAMESPACE {
namespace {

template <bool kBackward>
double run_turn(const Plan& plan, const Turn& turn, HalfAngle angle, double* state) {
  if (!plan.is_complex)
    return Turning<false, Direction::one, kBackward>::run(turn, angle, plan.stride, state);
  if (turn.direction == 1.0)
    return Turning<true, Direction::one, kBackward>::run(turn, angle, plan.stride, state);
  if (turn.direction == power_of_i(-1))
    return Turning<true, Direction::minus_i, kBackward>::run(turn, angle, plan.stride, state);
  return Turning<true, Direction::any, kBackward>::run(turn, angle, plan.stride, state);
}

void forward(const Plan& plan, const Part& part, const HalfAngle* angles, double* state) {
  for (const Step& step : part.steps) {
    if (const auto* const turn = std::get_if<Turn>(&step)) {
      run_turn<false>(plan, *turn, angles[turn->angle], state);
    } else {
      Phasing<false>(std::get<Phases>(step), angles, plan.stride).run(state, nullptr);
    }
  }
}

void backward(const Plan& plan, const Part& part, const HalfAngle* angles, double* state, double* slopes) {
  slopes += part.first_slope;
  for (std::size_t i = part.steps.size(); i-- > 0;) {
    if (const auto* const turn = std::get_if<Turn>(&part.steps[i])) {
      *slopes++ = run_turn<true>(plan, *turn, {angles[turn->angle].cos, -angles[turn->angle].sin}, state);
    } else {
      slopes = Phasing<true>(std::get<Phases>(part.steps[i]), angles, plan.stride).run(state, slopes);
    }
  }
}

const Kernels* find_kernels() {
  static const Kernels table{forward, backward, add_products<1>, add_products<2>};
  return &table;
}

}  // namespace
}  // namespace qnag::subspace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag::subspace {

HWY_EXPORT(find_kernels);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(find_kernels)(); }

}  // namespace qnag::subspace
#endif
