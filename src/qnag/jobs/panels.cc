#include "qnag/jobs/panels.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "qnag/base/text.h"
#include "qnag/expr/parser.h"

namespace qnag {
namespace {

Json qubit_list(Mask mask) {
  Json qubits = Json::array();
  for (; mask != 0; mask &= mask - 1) qubits.push_back(std::countr_zero(mask));
  return qubits;
}

std::string angle_label(const Circuit& circuit, Expr angle) {
  constexpr std::size_t kMostNodes = 12;
  if (const auto value = circuit.angles.constant_value(angle)) return fmt::format("{:.3g}", *value);
  return circuit.angles.reachable({&angle, 1}).size() > kMostNodes
             ? "…"
             : print_expression(circuit.angles, angle, circuit.inputs);
}

// The range of one parameter over the paths. A diverged run counts only until it leaves the scene.
std::pair<double, double> range_of(std::size_t parameter, const std::vector<const RunState*>& runs) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const RunState* run : runs) {
    for (const Vector& point : run->history.points) {
      const bool gone = !(norm(plus_scaled(point, -1, run->start)) <
                          (run->stop_reason == stop::kDiverged ? 3 : 1e50) * std::max(1.0, norm(run->start)));
      if (gone) break;
      low = std::min(low, point[parameter]);
      high = std::max(high, point[parameter]);
    }
  }
  return {low, high};
}

}  // namespace

std::vector<std::size_t> thinned(std::size_t count, std::size_t most) {
  std::vector<std::size_t> indices;
  const std::size_t dense = count <= most ? count : most / 4;
  for (std::size_t i = 0; i < std::min(count, most); ++i)
    indices.push_back(i < dense ? i : dense + (i - dense) * (count - 1 - dense) / (most - 1 - dense));
  return indices;
}

Json rounded(const Vector& values) {
  Json list = Json::array();
  for (const double value : values) list.push_back(parse_number(fmt::format("{:.6g}", value)).value_or(NAN));
  return list;
}

Vector axis_around(double low, double high, std::size_t count, double margin) {
  const double extra = high > low ? margin * (high - low) : std::max(1.0, 1e-3 * std::abs(low));
  Vector axis(count);
  for (std::size_t i = 0; i < count; ++i)
    axis[i] =
        low - extra + (high - low + 2 * extra) * static_cast<double>(i) / static_cast<double>(count - 1);
  return axis;
}

Json run_panel(const std::string& label, const RunState& run, const Json& result) {
  constexpr std::size_t kMostSteps = 800;
  const History& history = run.history;
  Json panel = {{"label", label}, {"steps", thinned(history.values.size(), kMostSteps)}};
  for (const char* key :
       {"value", "evaluations", "stop_reason", "stable_lr", "exact_value", "total_shots", "starts"}) {
    if (result.contains(key)) panel[key] = result[key];
  }
  panel["step_count"] = run.steps;
  for (const char* key : {"values", "gradient_norms", "restarts"}) panel[key] = Json::array();
  std::size_t earlier = 0;
  for (const std::size_t step : panel["steps"].get<std::vector<std::size_t>>()) {
    panel["values"].push_back(history.values[step]);
    panel["gradient_norms"].push_back(rounded({history.gradient_norms[step]})[0]);
    const auto restarts = static_cast<std::size_t>(
        std::ranges::upper_bound(history.restarts, static_cast<double>(step)) - history.restarts.begin());
    panel["restarts"].push_back(restarts > std::exchange(earlier, restarts));
    if (result.contains("total_shots")) panel["shots"].push_back(history.shots[step]);
    if (step >= history.points.size()) continue;
    if (run.point.size() <= 2) {
      panel["points"].push_back(history.points[step]);
      panel["lookaheads"].push_back(history.lookaheads[step]);
    }
    for (const char* key : {"readout", "readout_exact"}) {
      if (result.contains("trajectory") && result["trajectory"][step].contains(key))
        panel[key].push_back(result["trajectory"][step][key]);
    }
  }
  return panel;
}

Json landscape_panel(Objective& objective, const std::vector<std::string>& names,
                     const std::vector<const RunState*>& runs, std::size_t most_points, double least_span) {
  constexpr std::size_t kLeastSide = 20;
  const std::size_t side = names.size() == 1
                               ? std::min<std::size_t>(400, most_points)
                               : std::min<std::size_t>(110, static_cast<std::size_t>(std::sqrt(most_points)));
  if (names.empty() || names.size() > 2 || side < kLeastSide || range_of(0, runs).first == HUGE_VAL)
    return {};
  std::vector<std::pair<double, double>> ranges;
  double widest = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    ranges.push_back(range_of(i, runs));
    // A path that ends at a minimum shows one side of it only, so the view goes on past the end.
    const RunState& run = *runs.front();
    const double beyond = run.point[i] + (names.size() == 1 ? 0.7 : 0.15) * (run.point[i] - run.start[i]);
    if (run.stop_reason != stop::kDiverged)
      ranges[i] = {std::min(ranges[i].first, beyond), std::max(ranges[i].second, beyond)};
    widest = std::max(widest, ranges[i].second - ranges[i].first);
  }
  std::vector<Vector> axes;
  for (const auto& [low, high] : ranges) {
    const double padding = std::max(0.0, (std::max(widest / 4, least_span) - (high - low)) / 2);
    axes.push_back(axis_around(low - padding, high + padding, side, 0.15));
  }
  Json panel = {{"names", names}, {"axes", axes}};
  for (const double y : names.size() == 2 ? axes[1] : Vector{0}) {
    Vector row;
    for (const double x : axes[0])
      row.push_back(objective.evaluate(std::span<const double>(Vector{x, y}).first(names.size()), {}));
    panel["values"].push_back(
        std::ranges::max(row) - std::ranges::min(row) > 1e-2 * std::abs(row[0]) ? rounded(row) : Json(row));
  }
  return panel;
}

Json circuit_panel(const Circuit& circuit) {
  constexpr std::size_t kMostGates = 400;
  Json panel = {{"qubits", circuit.qubits},
                {"gate_count", circuit.operations.size()},
                {"input_count", circuit.inputs.size()},
                {"gates", Json::array()}};
  for (const Operation& operation :
       std::span(circuit.operations).first(std::min(kMostGates, circuit.operations.size()))) {
    const Gate& gate = *operation.gate;
    if (gate.qubits() == 0) continue;
    Mask controls = operation.controls;
    for (int i = 0; i < gate.controls(); ++i) controls |= bit(operation.qubits[i]);
    std::string angles;
    for (int i = 0; i < gate.angles; ++i)
      angles += (i > 0 ? ", " : "") + angle_label(circuit, operation.angles[i]);
    const std::string_view name = gate.controls() > 0 && gate.name.starts_with('c')
                                      ? gate.name.substr(gate.name.find_first_not_of("c34"))
                                      : gate.name;
    panel["gates"].push_back({{"name", name},
                              {"inverse", operation.inverse},
                              {"angles", angles},
                              {"targets", std::vector<int>(operation.qubits.begin() + gate.controls(),
                                                           operation.qubits.begin() + gate.qubits())},
                              {"controls", qubit_list(controls)},
                              {"zero_controls", qubit_list(operation.zero_controls)}});
  }
  return panel;
}

}  // namespace qnag
