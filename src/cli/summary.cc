#include "cli/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "cli/terminal.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"

namespace qnag::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string figure(std::optional<double> value, const char* format = "{:.8g}") {
  return value && std::isfinite(*value) ? fmt::format(fmt::runtime(format), *value) : "-";
}

std::string table_lines(const TrainResult& training) {
  const TableFacts& table = training.table;
  std::string text = fmt::format(
      "Table     {}, {}, label {}{}\n", counted(table.rows, "row"), counted(table.features, "feature column"),
      quote(table.label), training.classes ? " with " + counted(training.classes->size(), "class") : "");
  const auto add = [&](const std::string& line) { text += "          " + line + "\n"; };
  for (const auto& [column, reason] : table.left_out) {
    add(fmt::format("left out column {}: it {}", quote(column),
                    reason == "empty" ? "is empty" : "only " + reason + " (--keep would use it)"));
  }
  if (table.unlabelled_rows > 0)
    add(fmt::format("left out {} with no label", counted(table.unlabelled_rows, "row")));
  if (table.weightless_rows > 0)
    add(fmt::format("left out {} with a weight of zero", counted(table.weightless_rows, "row")));
  if (table.copied_rows > 0)
    add(fmt::format("kept {} on the same side of each split as the original",
                    counted(table.copied_rows, "repeated row")));
  if (table.repeats_by_nature)
    add("rows repeat as a short survey's do, so equal ones may be on both sides of a split");
  if (table.groups)
    add(fmt::format("kept each of {} on one side of each split", counted(*table.groups, "group")));
  if (table.filled_cells > 0)
    add(fmt::format("filled {} from the training rows", counted(table.filled_cells, "missing cell")));
  return text;
}

std::string model_line(const TrainResult& training, std::optional<int> qubits) {
  std::string text = fmt::format("Model     {}, {}{}", printable(training.model),
                                 qubits ? counted(*qubits, "qubit") + ", " : "",
                                 counted(training.parameter_count, "parameter"));
  if (!qubits || !training.penalty) return text + "\n";
  const double width = training.start_width.value_or(1);
  return fmt::format("{}, penalty {}{}{}\n", text, figure(training.penalty),
                     width == 1 ? "" : fmt::format(" and start width {:g}", width),
                     training.validation ? " by validation" : "");
}

std::string scores_line(const TrainResult& training) {
  const ModelScores& scores = training.scores;
  const std::pair<const char*, double> parts[] = {
      {"train", scores.train},       {"test", scores.test},         {"cv", scores.cv.value_or(NAN)},
      {"constant", scores.constant}, {"baseline", scores.baseline}, {"classical", scores.classical}};
  std::string text;
  for (const auto& [part, score] : parts) {
    if (!std::isfinite(score)) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", part,
                        training.classes ? figure(100 * score, "{:.1f}%") : figure(score, "{:.3f}"));
  }
  return text.empty() ? "" : fmt::format("{:<10}{}\n", training.classes ? "Accuracy" : "R²", text);
}

std::string confusion_table(const TrainResult& training) {
  constexpr std::size_t kMaxClasses = 12;
  if (!training.scores.confusion || !training.classes || training.classes->size() > kMaxClasses) return "";
  Rows rows = {{"actual \\ predicted"}};
  for (std::size_t i = 0; i < training.classes->size(); ++i) {
    rows[0].push_back((*training.classes)[i]);
    rows.push_back({(*training.classes)[i]});
    for (const std::size_t count : training.scores.confusion->at(i))
      rows.back().push_back(std::to_string(count));
  }
  return "\n" + aligned(rows);
}

std::string comparison_table(const std::vector<RunResult>& runs) {
  Rows rows = {{"optimizer", "lr", "value", "steps", "evaluations", "ended", "stable lr"}};
  const bool has_exact = runs[0].shots && std::isfinite(runs[0].shots->exact_value);
  if (has_exact) rows[0].emplace_back("exact value");
  for (const RunResult& run : runs) {
    rows.push_back({run.optimizer, figure(run.lr, "{:.4g}"), figure(run.value), std::to_string(run.steps),
                    std::to_string(run.evaluations), run.stop_reason, figure(run.stable_lr, "{:.4g}")});
    if (has_exact) rows.back().push_back(figure(run.shots ? run.shots->exact_value : NAN));
  }
  return "\n" + aligned(rows);
}

std::string trace_table(const std::vector<TracedStep>& trajectory) {
  constexpr std::size_t kMaxSteps = 20;
  const bool readout = !trajectory.empty() && trajectory[0].readout;
  Rows rows = {{"step", "value", "point"}};
  if (readout) rows[0].insert(rows[0].end(), {"readout", "exact"});
  for (const TracedStep& step : trajectory) {
    if (rows.size() == kMaxSteps && &step != &trajectory.back()) rows.push_back({"..."});
    if (rows.size() > kMaxSteps && &step != &trajectory.back()) continue;
    std::string point;
    for (std::size_t i = 0; i < std::min<std::size_t>(3, step.point.size()); ++i)
      point += (i > 0 ? ", " : "") + figure(step.point[i]);
    rows.push_back(
        {std::to_string(step.step), figure(step.value), step.point.size() > 3 ? point + ", ..." : point});
    if (readout)
      rows.back().insert(rows.back().end(),
                         {figure(step.readout, "{:.3f}"), figure(step.readout_exact, "{:.6f}")});
  }
  return "\n" + aligned(rows);
}

std::string with_error(double value, double error) {
  return std::isfinite(error) ? fmt::format("{:.6g} ± {:.2g}", value, error) : fmt::format("{:.12g}", value);
}

}  // namespace

std::string summary_of(const JobResult& result) {
  const RunResult& run = result.best();
  std::string text = printable(result.finding) + "\n\n";
  if (run.training)
    text += table_lines(*run.training) + model_line(*run.training, run.qubits) + scores_line(*run.training);
  if (run.cut && run.cut->partition) {
    text += fmt::format("Sides     {}\n          {}\n", quote_list(run.cut->partition->at(0), 64),
                        quote_list(run.cut->partition->at(1), 64));
  }
  text += fmt::format("Run       {}: {}, {}{}, {:.3g} s\n", run.optimizer, counted(run.steps, "step"),
                      counted(run.evaluations, "evaluation"),
                      run.batch ? " of " + counted(*run.batch, "row") : "", result.seconds);
  if (const auto& starts = run.starts) {
    text += fmt::format("Starts    {}: best {}, median {}, worst {}{}\n", starts->values.size(),
                        figure(starts->best), figure(starts->median), figure(starts->worst),
                        starts->diverged > 0 ? fmt::format("; {} diverged", starts->diverged) : "");
  }
  if (!result.out.empty()) text += fmt::format("Saved in  {}  (open report.html)\n", printable(result.out));
  if (result.runs.size() > 1) return text + comparison_table(result.runs);
  if (run.trajectory) return text + trace_table(*run.trajectory);
  return run.training ? text + confusion_table(*run.training) : text;
}

std::string summary_of(const EvalResult& result) {
  std::string text =
      fmt::format("value {}\n", with_error(result.value, result.shots ? result.shots->std_error : NAN));
  if (!result.gradient) return text;
  const auto& [names, slopes] = *result.gradient;
  Rows rows;
  for (std::size_t i = 0; i < names.size(); ++i)
    rows.push_back({names[i], with_error(slopes[i], result.shots ? result.gradient_std_error[i] : NAN)});
  return text + "gradient\n" + aligned(rows);
}

std::string summary_of(const SampleResult& result) {
  constexpr std::size_t kMaxShown = 32;
  std::vector<std::pair<std::string_view, std::uint64_t>> counts(result.counts.begin(), result.counts.end());
  std::ranges::stable_sort(counts, std::greater<>(), [](const auto& entry) { return entry.second; });
  Rows rows = {{"outcome", "count", "share"}};
  for (const auto& [key, count] : std::span(counts).first(std::min(counts.size(), kMaxShown))) {
    rows.push_back({std::string(key), std::to_string(count),
                    fmt::format("{:.4f}", static_cast<double>(count) / static_cast<double>(result.shots))});
  }
  if (counts.size() <= kMaxShown) return aligned(rows);
  return fmt::format("{}  and {} rarer outcomes; --json lists them all\n", aligned(rows),
                     counts.size() - kMaxShown);
}

std::string summary_of(const DevicesResult& result) {
  std::string text;
  for (const DevicesResult::Device& device : result.devices) {
    text += fmt::format("{:<6} {} ({}, {}, {})\n", device.device, printable(device.name),
                        device.is_gpu ? "GPU" : "CPU", device.runtime, format_bytes(device.memory_bytes));
  }
  for (const std::string& absence : result.absent) text += fmt::format("No device from {}\n", absence);
  return text;
}

}  // namespace qnag::cli
