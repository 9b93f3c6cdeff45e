#include "qnag/report/panels.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "qnag/base/text.h"
#include "qnag/circuit/transform.h"
#include "qnag/expr/parser.h"

namespace qnag {
namespace {

// The qubits of the drawn gates, which are `wires`, and the other qubits too if those are few.
std::vector<int> wires_to_draw(int qubits, std::set<int> wires) {
  constexpr int kMaxIdleWires = 16;
  for (int qubit = 0; qubit < qubits && qubits - std::ssize(wires) <= kMaxIdleWires; ++qubit)
    wires.insert(qubit);
  return {wires.begin(), wires.end()};
}

// For a circuit that is too wide to draw, the qubits to show: the first few that a gate joins.
std::optional<std::set<int>> window_on(const Circuit& circuit) {
  constexpr std::size_t kMaxWires = 64;
  constexpr std::size_t kWindow = 12;
  std::set<int> used;
  std::set<int> window;
  for (const Operation& operation : circuit.operations) {
    operation.for_each_qubit([&](int qubit) { used.insert(qubit); });
    if (operation.width() > 1 && window.size() < kWindow)
      operation.for_each_qubit([&](int qubit) { window.insert(qubit); });
  }
  for (auto next = used.begin(); next != used.end() && window.size() < kWindow; ++next) window.insert(*next);
  return used.size() > kMaxWires ? std::optional(window) : std::nullopt;
}

Json gate_symbol(const Circuit& circuit, const Operation& operation) {
  const Gate* const gate = operation.gate;
  const std::span qubits = operation.targets();
  const int own_controls = gate == nullptr || qubits.empty() ? 0 : gate->controls();
  std::vector<int> controls = operation.controls_with(true);
  controls.insert(controls.end(), qubits.begin(), qubits.begin() + own_controls);
  std::string angles;
  for (const Expr angle : operation.all_angles()) {
    if (operation.all_angles().size() <= kMaxGateAngles)
      angles += (angles.empty() ? "" : ", ") + angle_label(circuit, angle);
  }
  std::string_view name = gate == nullptr ? operation.transform->name() : gate->name;
  if (own_controls > 0 && name.starts_with('c')) name = name.substr(name.find_first_not_of("c34"));
  return {{"name", name},         {"inverse", operation.inverse},
          {"angles", angles},     {"targets", std::vector<int>(qubits.begin() + own_controls, qubits.end())},
          {"controls", controls}, {"zero_controls", operation.controls_with(false)}};
}

Json event_symbol(const Event& event) {
  return {{"name", event.kind == Event::Kind::measure ? "measure" : "reset"},
          {"inverse", false},
          {"angles", event.bit < 0 ? "" : std::to_string(event.bit)},
          {"targets", std::vector<int>(event.qubits.begin(), event.qubits.end())},
          {"controls", Json::array()},
          {"zero_controls", Json::array()}};
}

// The range of one parameter over the paths. A diverged run counts only until it is far from its start.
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

Json run_panel(const std::string& label, const RunState& run, const RunResult& result, const Json& keys) {
  constexpr std::size_t kMaxSteps = 800;
  const History& history = run.history;
  Json panel = {{"label", label}, {"steps", thinned(history.values.size(), kMaxSteps)}};
  for (const char* key :
       {"value", "evaluations", "stop_reason", "stable_lr", "exact_value", "total_shots", "starts"}) {
    if (keys.contains(key)) panel[key] = keys[key];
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
    if (result.shots) panel["shots"].push_back(history.shots[step]);
    if (step >= history.points.size()) continue;
    if (run.point.size() <= 2) {
      panel["points"].push_back(history.points[step]);
      panel["lookaheads"].push_back(history.lookaheads[step]);
    }
    if (!result.trajectory || !(*result.trajectory)[step].readout) continue;
    panel["readout"].push_back(*(*result.trajectory)[step].readout);
    panel["readout_exact"].push_back(*(*result.trajectory)[step].readout_exact);
  }
  return panel;
}

Json landscape_panel(Objective& objective, const std::vector<std::string>& names,
                     const std::vector<const RunState*>& runs, std::size_t max_points, double least_span) {
  constexpr std::size_t kMinSide = 20;
  const std::size_t side = names.size() == 1
                               ? std::min<std::size_t>(400, max_points)
                               : std::min<std::size_t>(110, static_cast<std::size_t>(std::sqrt(max_points)));
  if (names.empty() || names.size() > 2 || side < kMinSide || range_of(0, runs).first == HUGE_VAL) return {};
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

std::string angle_label(const Circuit& circuit, Expr angle) {
  constexpr std::size_t kMaxNodes = 12;
  if (const auto value = circuit.angles.constant_value(angle)) return fmt::format("{:.3g}", *value);
  return circuit.angles.reachable({&angle, 1}).size() > kMaxNodes
             ? "…"
             : print_expression(circuit.angles, angle, circuit.inputs);
}

Json circuit_panel(const Circuit& circuit, bool with_events) {
  constexpr std::size_t kMaxGates = 400;
  const std::optional<std::set<int>> window = window_on(circuit);
  bool has_gaps = false;
  std::set<int> wires;
  Json gates = Json::array();
  std::size_t position = 0;
  std::size_t index = 0;
  std::size_t conditional_until = 0;  // counting operations and events together
  const std::size_t events = with_events ? circuit.events.size() : 0;
  while ((position < circuit.operations.size() || index < events) && gates.size() < kMaxGates) {
    const bool is_conditional = position + index < conditional_until;
    Json symbol;
    if (index < events && circuit.events[index].position == position) {
      const Event& event = circuit.events[index++];
      conditional_until = std::max(conditional_until, event.skip_end());
      if (event.is_passive()) continue;
      symbol = event_symbol(event);
    } else {
      symbol = gate_symbol(circuit, circuit.operations[position++]);
    }
    if (symbol["targets"].empty()) continue;
    if (is_conditional) symbol["conditional"] = true;
    std::set<int> own;
    for (const char* role : {"targets", "controls", "zero_controls"})
      own.merge(symbol[role].get<std::set<int>>());
    if (window && !std::ranges::includes(*window, own)) {
      has_gaps = true;
      continue;
    }
    wires.merge(own);
    gates.push_back(std::move(symbol));
  }
  return {{"qubits", circuit.qubits},
          {"wires", wires_to_draw(circuit.qubits, std::move(wires))},
          {"gate_count", circuit.operations.size()},
          {"input_count", circuit.inputs.size()},
          {"is_whole", position == circuit.operations.size() && index == events},
          {"has_gaps", has_gaps},
          {"gates", gates}};
}

}  // namespace qnag
