#include "qnag/jobs/jobs.h"

#include <filesystem>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/commands/commands.h"
#include "qnag/commands/request_file.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/numerics/block_math.h"
#include "qnag/stored/result_file.h"

namespace qnag {
namespace {

Outcome run_session(const JobRequest& request, Session& session) {
  try {
    return session.outlive_device(
        [&] { return std::visit([&](const auto& own) { return run_command(own, session); }, request); });
  } catch (...) {
    session.abandon();
    throw;
  }
}

// Moves a resumed run to the device that is asked for, or to the CPU if its GPU is gone. Its steps are the
// same on any device, to within rounding.
void choose_device(SimulatorFlags& simulator, const std::string& device, const JobContext& context) {
  if (!device.empty()) return simulator.move_to(device);
  if (!simulator.is_on_gpu()) return;
  try {
    gpu::find_device(simulator.device);
  } catch (const InputError& error) {
    context.warn(fmt::format("the run goes on on the CPU, since {}", error.what()));
    simulator.move_to("cpu");
  }
}

Outcome stored_outcome(const std::filesystem::path& path) {
  const Json stored = read_json(path);
  JobResult result = result_from_json(stored, path.string());
  const std::string reason = result.best().stop_reason;
  if (reason == stop::kInterrupted)
    reject("{}: the run was interrupted, but its {} is gone", path.parent_path().string(),
           run_file::kCheckpoint);
  return {std::move(result), reason == stop::kDiverged ? Status::diverged : Status::done, to_text(stored)};
}

}  // namespace

Outcome run_job(JobRequest request, const JobContext& context) {
  Json settings = request_to_json(request);
  // An object need not read back bit for bit, so the job starts from the stored form that a resumed one
  // reads.
  for (const Option& option : options_of(request)) {
    const auto* const source = std::get_if<Source*>(&option.field);
    if (source != nullptr && (*source)->object) option_from_json(option, settings[option.key()]);
  }
  Session session(std::move(settings), run_options_of(request), context);
  return run_session(request, session);
}

Outcome resume_job(const ResumeRequest& asked, const JobContext& context) {
  const std::string& folder = asked.run;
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
    context.note(NoteKind::remark, "This run had already ended; here is its result.");
    return outcome;
  }
  Checkpoint checkpoint = read_checkpoint(path / run_file::kCheckpoint);
  context.team->exchange("");  // nor is it replaced before all have read it
  JobRequest request = request_from_json(checkpoint.settings);
  choose_device(run_options_of(request).simulator, asked.device, context);
  checkpoint.settings = request_to_json(request);
  Session session(std::move(checkpoint), std::move(locked), run_options_of(request), context);
  return run_session(request, session);
}

DevicesResult list_devices() {
  const auto& [others, absences] = gpu::device_list();
  DevicesResult list{
      {{"cpu", counted(thread_count(), "thread"), block_math().target, false, memory_limit_bytes()}},
      absences};
  for (const gpu::DeviceInfo& device : others) {
    list.devices.push_back({fmt::format("gpu:{}", &device - others.data()), device.name, device.runtime,
                            device.is_gpu, device.memory_bytes});
  }
  return list;
}

std::string version() { return QNAG_VERSION; }

}  // namespace qnag
