#include "cli/summary.h"

#include <algorithm>

#include "cli/terminal.h"
#include "qnag/base/text.h"
#include "qnag/jobs/result_file.h"

namespace qnag::cli {
namespace {

std::string figure(const Json& value, const char* format = "{:.8g}") {
  return value.is_number() ? fmt::format(fmt::runtime(format), value.get<double>()) : "-";
}

std::string penalty_words(const Json& run) {
  if (!run.contains("qubits") || !run.contains("penalty")) return "";
  const double width = run.value("start_width", 1.0);
  return fmt::format(", penalty {}{}{}", figure(run["penalty"]),
                     width == 1 ? "" : fmt::format(" and start width {:g}", width),
                     run.contains("validation") ? " by validation" : "");
}

std::string table_lines(const Json& run) {
  const bool regression = !run.contains("classes");
  std::string text =
      fmt::format("Table     {}, {}, label {}{}\n", counted(run["rows"], "row"),
                  counted(run["features"], "feature column"), quote(run["label"].get<std::string>()),
                  regression ? "" : " with " + counted(run["classes"].size(), "class"));
  for (const Json& entry : run["left_out"]) {
    const auto reason = entry["reason"].get<std::string>();
    text += fmt::format("          left out column {}: it {}{}{}\n",
                        quote(entry["column"].get<std::string>()), reason == "empty" ? "is " : "only ",
                        reason, reason == "empty" ? "" : " (--keep would use it)");
  }
  if (run["unlabelled_rows"] > 0)
    text += fmt::format("          left out {} with no label\n", counted(run["unlabelled_rows"], "row"));
  if (const std::size_t rows = run.value("weightless_rows", 0U); rows > 0)
    text += fmt::format("          left out {} with a weight of zero\n", counted(rows, "row"));
  if (const std::size_t rows = run.value("copied_rows", 0U); rows > 0)
    text += fmt::format("          kept {} on the same side of each split as the original\n",
                        counted(rows, "repeated row"));
  if (run.value("repeats_by_nature", false))
    text += "          rows repeat as a short survey's do, so equal ones may be on both sides of a split\n";
  if (run.contains("groups"))
    text +=
        fmt::format("          kept each of {} on one side of each split\n", counted(run["groups"], "group"));
  if (run["filled_cells"] > 0)
    text += fmt::format("          filled {} from the training rows\n",
                        counted(run["filled_cells"], "missing cell"));
  text += fmt::format("Model     {}, {}{}{}\n", run["model"].get<std::string>(),
                      run.contains("qubits") ? counted(run["qubits"], "qubit") + ", " : "",
                      counted(run["parameter_count"], "parameter"), penalty_words(run));
  std::string scores;
  for (const std::string part : {"train", "test", "cv", "constant", "baseline", "classical"}) {
    const Json score = run.value(part + (regression ? "_r2" : "_accuracy"), Json());
    if (score.is_number()) {
      scores +=
          fmt::format("{}{} {}", scores.empty() ? "" : ", ", part,
                      regression ? figure(score, "{:.3f}") : figure(100 * score.get<double>(), "{:.1f}%"));
    }
  }
  return scores.empty() ? text : fmt::format("{}{:<10}{}\n", text, regression ? "R²" : "Accuracy", scores);
}

std::string confusion_table(const Json& run) {
  constexpr std::size_t kMostClasses = 12;
  if (!run.contains("confusion") || run["classes"].size() > kMostClasses) return "";
  std::vector<std::vector<std::string>> rows = {{"actual \\ predicted"}};
  for (std::size_t i = 0; i < run["classes"].size(); ++i) {
    rows[0].push_back(run["classes"][i]);
    rows.push_back({run["classes"][i].get<std::string>()});
    for (const Json& count : run["confusion"][i]) rows.back().push_back(count.dump());
  }
  return "\n" + aligned(rows);
}

std::string comparison_table(const Json& runs) {
  std::vector<std::vector<std::string>> rows = {
      {"optimizer", "lr", "value", "steps", "evaluations", "ended", "stable lr"}};
  for (const Json& run : runs) {
    rows.push_back({run["optimizer"], figure(run.value("lr", Json()), "{:.4g}"), figure(run["value"]),
                    run["steps"].dump(), run["evaluations"].dump(), run["stop_reason"],
                    figure(run.value("stable_lr", Json()), "{:.4g}")});
  }
  return "\n" + aligned(rows);
}

std::string trace_table(const Json& trajectory) {
  constexpr std::size_t kMostSteps = 20;
  const bool readout = !trajectory.empty() && trajectory[0].contains("readout");
  std::vector<std::vector<std::string>> rows = {{"step", "value", "point"}};
  if (readout) rows[0].insert(rows[0].end(), {"readout", "exact"});
  for (const Json& step : trajectory) {
    if (rows.size() == kMostSteps && &step != &trajectory.back()) rows.push_back({"..."});
    if (rows.size() > kMostSteps && &step != &trajectory.back()) continue;
    std::string point;
    for (std::size_t i = 0; i < std::min<std::size_t>(3, step["point"].size()); ++i)
      point += (i > 0 ? ", " : "") + figure(step["point"][i]);
    rows.push_back(
        {step["step"].dump(), figure(step["value"]), step["point"].size() > 3 ? point + ", ..." : point});
    if (readout)
      rows.back().insert(rows.back().end(),
                         {figure(step["readout"], "{:.3f}"), figure(step["readout_exact"], "{:.6f}")});
  }
  return "\n" + aligned(rows);
}

std::string summary_of(const Json& result) {
  const Json& run = best_run_of(result);
  std::string text = printable(result["finding"].get<std::string>()) + "\n\n";
  if (run.contains("rows")) text += table_lines(run);
  if (run.contains("partition")) {
    text += fmt::format("Sides     {}\n          {}\n", quote_list(run["partition"][0], 64),
                        quote_list(run["partition"][1], 64));
  }
  text += fmt::format("Run       {}: {}, {}{}, {:.3g} s\n", run["optimizer"].get<std::string>(),
                      counted(run["steps"], "step"), counted(run["evaluations"], "evaluation"),
                      run.contains("batch") ? " of " + counted(run["batch"], "row") : "",
                      result["seconds"].get<double>());
  if (run.contains("starts")) {
    const Json& starts = run["starts"];
    text +=
        fmt::format("Starts    {}: best {}, median {}, worst {}{}\n", starts["values"].size(),
                    figure(starts["best"]), figure(starts["median"]), figure(starts["worst"]),
                    starts["diverged"] > 0 ? fmt::format("; {} diverged", starts["diverged"].dump()) : "");
  }
  if (result["out"].is_string())
    text += fmt::format("Saved in  {}  (open report.html)\n", printable(result["out"].get<std::string>()));
  if (result.contains("runs")) return text + comparison_table(result["runs"]);
  return text + (run.contains("trajectory") ? trace_table(run["trajectory"]) : confusion_table(run));
}

}  // namespace

Status show_outcome(const Outcome& outcome, const Request& request) {
  if (request.context.team->rank() != 0) return Status::done;
  // Through text, so that a number that is not finite is null here as it is in a stored result.
  const std::string json = to_text(outcome.result);
  print(request.json ? json + "\n" : summary_of(parse_json(json, "the result")));
  if (outcome.status == Status::diverged && request.json)
    tell(printable(outcome.result["finding"].get<std::string>()));
  if (outcome.status == Status::interrupted && outcome.result["out"].is_string()) {
    tell("To go on: qnag resume " + shell_word(outcome.result["out"].get<std::string>()));
  }
  return outcome.status;
}

}  // namespace qnag::cli
