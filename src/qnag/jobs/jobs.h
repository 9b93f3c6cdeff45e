#pragma once

// Each of qnag's commands as one call. The command line and Python are thin doors to these.

#include <functional>
#include <string>

#include "qnag/base/team.h"
#include "qnag/circuit/circuit.h"
#include "qnag/jobs/settings.h"
#include "qnag/optimize/state.h"

namespace qnag {

struct JobContext {
  /// A warning, or the plan that `explain` asks for.
  std::function<void(const std::string& message)> note = [](const std::string&) {};
  /// The share of the step limit that is used, and the latest value. Called from one thread at a time.
  std::function<void(double done, double value)> progress = [](double, double) {};
  /// After each step of each run, perhaps from several threads. Returning false interrupts the job.
  std::function<bool(const RunState& state)> observe;
  bool returns_report = false;  ///< even if no folder is written
  Team* team = &solo_team();
  const Circuit* circuit =
      nullptr;  ///< in place of the file that the settings name, for a job with no folder
};

enum class Status : std::uint8_t { done = 0, not_saved = 1, diverged = 3, interrupted = 130 };

struct Outcome {
  Json result;
  Status status = Status::done;
  Json report;                     ///< for `render_report`
  std::vector<History> histories;  ///< of each compared run, if the context `returns_report`
};

/// `train`, `descend`, `minimize` or `maxcut`, as `settings.command` says. It writes a run folder.
Outcome run_job(const JobSettings& settings, const JobContext& context = {});

/// Continues the run in this folder from its checkpoint. For a finished run it returns the stored result.
/// With no `device` it runs on its own, or on the CPU if that is gone.
Outcome resume_job(const std::string& folder, const JobContext& context = {}, const std::string& device = "");

Json evaluate_circuit(const JobSettings& settings, const JobContext& context = {});
Json sample_circuit(const JobSettings& settings, const JobContext& context = {});

/// OpenQASM 3 for the trained circuit of a run folder or a model file.
std::string export_circuit(const std::string& run);

/// The CPU, the devices that the drivers have, and why a driver has none.
Json list_devices();

std::string version();

}  // namespace qnag
