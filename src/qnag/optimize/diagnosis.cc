#include "qnag/optimize/diagnosis.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "qnag/optimize/curvature.h"

namespace qnag {
namespace {

constexpr std::size_t kWindow = 10;

double fall_over_window(const Vector& values) {
  return values[values.size() - 1 - std::min(kWindow, values.size() - 1)] - values.back();
}

bool has_overflowed(const RunState& state) { return !std::isfinite(state.value) || !all_finite(state.point); }

// Near a pole the gradient explodes and the value still falls by large amounts when steps can shrink no more.
bool fell_into_pole(const RunState& state) {
  return norm(state.gradient) > 1e10 * state.start_slope &&
         fall_over_window(state.history.values) > 1e-3 * (state.start_value - state.value);
}

// The run ends higher than it ever was, or has climbed for a whole window; or it ends far above its start.
bool is_growing(const RunState& state) {
  const Vector& values = state.history.values;
  const double fallen = state.start_value - state.best_value;
  if (state.value > *std::max_element(values.begin(), values.end() - 1) + 1e-9 * std::abs(state.value))
    return true;
  if (state.value - state.start_value > 1e3 * (fallen + std::abs(state.start_value))) return true;
  return values.size() > kWindow && state.value - state.best_value > 1e-6 * fallen &&
         std::adjacent_find(values.end() - kWindow - 1, values.end(), std::greater_equal<>()) == values.end();
}

// Far from the start and far above it, by any rule.
bool has_blown_up(const RunState& state) {
  const double scale = std::abs(state.start_value) + (state.start_value - state.best_value);
  return state.value - state.start_value > 1e3 * scale &&
         norm(plus_scaled(state.point, -1, state.start)) > 10 * std::max(1.0, norm(state.start));
}

// Whether the rate is too large for the curvature at the start, or failing that at the best point.
bool blame_rate(const RunContext& run, double stability_limit, bool overflowed) {
  RunState& state = run.state;
  for (const Vector* point : {&state.start, &state.best_point}) {
    const double curvature = largest_curvature(run.objective, *point);
    if (state.lr * curvature <= stability_limit * (1 + 1e-6)) continue;
    state.stable_lr = stability_limit / curvature;
    state.diagnosis = fmt::format(
        "the learning rate {:g} is too large: at curvature {:.6g}, {} is stable only below {:.5g}", state.lr,
        curvature, run.settings.optimizer, state.stable_lr);
    return true;
  }
  if (overflowed) {
    state.diagnosis = fmt::format(
        "step {} reached a point where the objective is not a finite number; try a learning rate below {:g}, "
        "or auto-nag",
        state.steps, state.lr);
  }
  return overflowed;
}

}  // namespace

bool has_converged(const RunContext& run, double moved, bool searches) {
  const RunState& state = run.state;
  const double tolerance = run.settings.tolerance;
  const Vector& values = state.history.values;
  const double extent = std::max(norm(state.point), norm(plus_scaled(state.point, -1, state.start)));
  const bool flat = norm(state.gradient) <= tolerance * state.start_slope;
  if (!searches) return flat && moved <= tolerance * extent && state.value <= state.start_value;
  if (flat && moved <= 1e-3 * tolerance * extent) return true;
  // A crawl: the last steps gained nothing beside the value, nor beside all that the run has gained.
  return values.size() > kWindow &&
         std::abs(fall_over_window(values)) <=
             tolerance * std::min(std::abs(state.value), state.start_value - state.value);
}

bool has_run_away(const RunState& state) {
  return has_overflowed(state) ||
         (state.value < state.start_value && norm(state.point) > 1e100 * (1 + norm(state.start)));
}

void diagnose(const RunContext& run, const Rule& rule, bool searches) {
  RunState& state = run.state;
  const Vector& values = state.history.values;
  const bool only_fell = std::ranges::is_sorted(values.begin(), values.end() - 1, std::greater<>());
  const bool sank =
      has_run_away(state) && (state.value < state.start_value || (only_fell && state.best_value < -1e200));
  if (state.stop_reason == stop::kDiverged || sank || (searches && fell_into_pole(state))) {
    state.diagnosis =
        "the objective has no minimum: it falls without bound, or for ever as the variables grow";
  } else {
    const auto limit = rule.stability_limit(run.settings);
    const bool overflowed = has_overflowed(state);
    const bool suspect = overflowed || (limit && state.steps > 0 && run.settings.lr && is_growing(state));
    const bool is_blamed =
        suspect && run.objective.has_exact_value() && blame_rate(run, limit.value_or(HUGE_VAL), overflowed);
    if (!is_blamed && !overflowed && !has_blown_up(state)) return;
    if (!is_blamed) {
      state.diagnosis =
          fmt::format("the value grew from {:.3g} to {:.3g}; try a smaller learning rate, or auto-nag",
                      state.start_value, state.value);
    }
  }
  state.stop_reason = stop::kDiverged;
}

}  // namespace qnag
