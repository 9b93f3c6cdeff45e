#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "qnag/base/fingerprint.h"
#include "qnag/optimize/objective.h"
#include "qnag/optimize/settings.h"
#include "qnag/runs/context.h"
#include "qnag/runs/options.h"
#include "qnag/runs/run_folder.h"
#include "qnag/stored/checkpoint.h"

namespace qnag {

/// One optimizer from one start on one objective.
struct RunRequest {
  /// Called when the run's turn comes. The team shares each evaluation, if the objective can.
  std::function<std::unique_ptr<Objective>(Team&)> objective;
  /// If it is set, the requests have the same objective, and several runs are evaluated as one batch.
  std::function<std::unique_ptr<BatchObjective>()> batch;
  Vector start;
  OptimizerSettings settings;
  double bytes = 0;           ///< that the objective takes, which limits how many run at once
  double step_seconds = NAN;  ///< an estimate, to show until a step has been timed
  bool is_observed = true;    ///< false for a baseline, whose steps the caller did not ask to see
};

/// A job's life: its folder, its checkpoints, and its runs on threads and ranks. A resumed job goes through
/// the same calls as a new one, and each run picks up its stored state.
class Session {
 public:
  /// `request` is what checkpoints store. `options` are its part for runs, and must outlive the session.
  Session(Json request, RunOptions& options, JobContext context);
  Session(Checkpoint checkpoint, std::optional<RunFolder> folder, RunOptions& options, JobContext context);

  /// For a job that writes no folder, and so stores no request.
  static Session in_memory(const std::string& command, RunOptions& options, JobContext context);

  [[nodiscard]] bool keeps_folder() const { return keeps_folder_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] const JobContext& context() const { return context_; }

  /// Once the inputs are read: makes the folder, or for a resumed job checks that they have not changed.
  void open(const std::string& name, const Fingerprint& inputs);

  /// A result for each request. After an interruption, one that had not begun has no history.
  std::vector<RunState> run(const std::vector<RunRequest>& requests);

  /// The results of `count` tasks, shared among threads and ranks. Checkpoints keep the results under `name`.
  /// A task should be short, since one that throws Interrupted begins again on resuming. A task that has not
  /// ended gives null.
  std::vector<Json> work_out(const std::string& name, std::size_t count,
                             const std::function<Json(std::size_t)>& task);

  /// Calls `job`, which uses this session. If the GPU fails, it calls `job` again, which then goes on from
  /// the last checkpoint on the CPU.
  template <class Job>
  auto outlive_device(const Job& job) {
    try {
      return job();
    } catch (const DeviceError& error) {
      rewind_to_cpu(error);
    }
    return job();
  }

  [[nodiscard]] bool interrupted() const { return interrupted_; }

  /// Whether this process writes the folder. If not, nothing need be prepared for `save`.
  [[nodiscard]] bool saves() const { return folder_.has_value(); }

  [[nodiscard]] bool reports() const { return saves() || (keeps_folder_ && context_.returns_report); }

  /// Writes a file of the folder. If the disk refuses, that is noted and the job goes on.
  void save(std::string_view file, std::string_view content);

  /// Adds the command, the time and the folder to the result, and saves it.
  Outcome close(JobResult result, bool diverged);

  /// After a failure: removes a new folder that holds no progress.
  void abandon();

 private:
  class Rounds;
  [[nodiscard]] double seconds() const;
  [[nodiscard]] bool anyone(bool mine) const;
  void rewind_to_cpu(const DeviceError& error);
  void write_checkpoint();
  void note_failure(const Error& error);

  RunOptions& options_;
  JobContext context_;
  Checkpoint checkpoint_;
  std::optional<RunFolder> folder_;
  double began_;
  double interval_ = 2;  // between checkpoints
  double last_checkpoint_;
  std::size_t next_run_ = 0;
  bool resumed_ = false;
  bool keeps_folder_ = true;
  bool has_progress_ = false;
  bool interrupted_ = false;
  bool warned_ = false;
  bool lost_file_ = false;
};

}  // namespace qnag
