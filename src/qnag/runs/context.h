#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "qnag/base/team.h"
#include "qnag/optimize/state.h"
#include "qnag/report/result.h"
#include "qnag/runs/progress.h"

namespace qnag {

enum class NoteKind : std::uint8_t { plan, remark, warning, error };

/// How a job speaks to its caller.
struct JobContext {
  /// Receives the job's messages. An error that is reported here does not stop the job.
  std::function<void(NoteKind kind, const std::string& text)> note = [](NoteKind, const std::string&) {};
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();
  /// After each step of each run, perhaps from several threads. Returning false interrupts the job.
  std::function<bool(const RunState& state)> observe;
  bool returns_report = false;  ///< beside the page in the run folder
  Team* team = &solo_team();

  void warn(const std::string& text) const { note(NoteKind::warning, text); }
};

enum class Status : std::uint8_t { done = 0, not_saved = 1, diverged = 3, interrupted = 130 };

/// What a job finds after its training, only to show it.
struct Extras {
  bool references = false;  ///< the lowest energies, which the finding quotes
  bool report = false;
};

struct Outcome {
  JobResult result;
  Status status = Status::done;
  std::string json;                ///< the result as result.json has it, on one line
  std::vector<History> histories;  ///< of each compared run, unless the job had ended before
  std::string report_data;         ///< JSON for the page, if the context `returns_report`

  /// A job that writes no folder leaves out the extras. This gives its outcome with some, while its session
  /// lives.
  std::function<Outcome(const Extras&)> with_extras;
};

}  // namespace qnag
