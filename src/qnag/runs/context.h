#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "qnag/base/team.h"
#include "qnag/optimize/state.h"
#include "qnag/report/result.h"

namespace qnag {

enum class NoteKind : std::uint8_t { plan, remark, warning, error };

/// How a job speaks to its caller.
struct JobContext {
  /// Receives the job's messages. An error that is reported here does not stop the job.
  std::function<void(NoteKind kind, const std::string& text)> note = [](NoteKind, const std::string&) {};
  /// The share of the step limit that is used, and the latest value. Called from one thread at a time.
  std::function<void(double done, double value)> progress = [](double, double) {};
  /// After each step of each run, perhaps from several threads. Returning false interrupts the job.
  std::function<bool(const RunState& state)> observe;
  bool returns_report = false;  ///< even if no folder is written
  Team* team = &solo_team();

  void warn(const std::string& text) const { note(NoteKind::warning, text); }
};

enum class Status : std::uint8_t { done = 0, not_saved = 1, diverged = 3, interrupted = 130 };

struct Outcome {
  JobResult result;
  Status status = Status::done;
  std::string json;                ///< the result as result.json has it, on one line
  std::vector<History> histories;  ///< of each compared run, unless the job had ended before
  std::string report_data;         ///< JSON for the page, if the context `returns_report`
};

}  // namespace qnag
