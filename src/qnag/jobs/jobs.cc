#include "qnag/jobs/jobs.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/jobs/commands.h"
#include "qnag/jobs/result_file.h"
#include "qnag/methods/gpu/devices.h"

namespace qnag {
namespace {

Outcome run_command(Session& session) {
  const std::string& command = session.settings().command;
  if (command == "train") return train(session);
  if (command == "descend") return descend(session);
  if (command == "minimize") return minimize_energy(session);
  if (command == "maxcut") return maximize_cut(session);
  reject("{} is not a command that optimizes", quote(command));
}

Outcome run_session(Session& session) {
  try {
    return session.outlive_device([&] { return run_command(session); });
  } catch (...) {
    session.abandon();
    throw;
  }
}

// A run takes the same steps on any device, to within rounding.
void choose_device(JobSettings& settings, const std::string& device, const JobContext& context) {
  if (!device.empty()) return settings.move_to(device);
  if (!settings.is_on_gpu()) return;
  try {
    gpu::find_device(settings.device);
  } catch (const InputError& error) {
    context.note(fmt::format("warning: the run goes on on the CPU, since {}", error.what()));
    settings.move_to("cpu");
  }
}

Outcome stored_outcome(const std::filesystem::path& path) {
  Json result = read_result(path);
  const std::string reason =
      read_fields(path.string(), [&] { return best_run_of(result).at("stop_reason").get<std::string>(); });
  if (reason == stop::kInterrupted)
    reject("{}: the run was interrupted, but its {} is gone", path.parent_path().string(),
           run_file::kCheckpoint);
  return {std::move(result), reason == stop::kDiverged ? Status::diverged : Status::done};
}

}  // namespace

Outcome run_job(const JobSettings& settings, const JobContext& context) {
  Session session(settings, context);
  return run_session(session);
}

Outcome resume_job(const std::string& folder, const JobContext& context, const std::string& device) {
  const std::filesystem::path path = folder;
  std::optional<RunFolder> locked =
      context.team->rank() == 0 ? std::optional(RunFolder::reopen(folder)) : std::nullopt;
  context.team->exchange("");  // no rank reads the folder before it is locked
  if (std::error_code ignored; !exists(path / run_file::kCheckpoint, ignored)) {
    if (!exists(path / run_file::kResult, ignored)) {
      reject(
          "{}: there is no checkpoint here: the run was stopped before its first one, or this is not a run "
          "folder; start it again",
          folder);
    }
    Outcome outcome = stored_outcome(path / run_file::kResult);
    context.note("This run had already ended; here is its result.");
    return outcome;
  }
  Checkpoint checkpoint = read_checkpoint(path / run_file::kCheckpoint);
  context.team->exchange("");  // nor is it replaced before all have read it
  choose_device(checkpoint.settings, device, context);
  Session session(std::move(checkpoint), std::move(locked), context);
  return run_session(session);
}

std::string version() { return QNAG_VERSION; }

}  // namespace qnag
