#include "qnag/runs/session.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "qnag/base/files.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"
#include "qnag/stored/result_file.h"

namespace qnag {

Session::Session(Json request, RunOptions& options, JobContext context)
    : options_(options),
      context_(std::move(context)),
      checkpoint_{.settings = std::move(request)},
      began_(now()),
      last_checkpoint_(began_) {
  interval_ = options_.checkpoint_every.value_or(interval_);
  if (!(interval_ >= 0)) reject("--checkpoint-every is {}, but cannot be negative", interval_);
}

Session::Session(Checkpoint checkpoint, std::optional<RunFolder> folder, RunOptions& options,
                 JobContext context)
    : Session(Json(), options, std::move(context)) {
  began_ -= checkpoint.seconds;
  checkpoint_ = std::move(checkpoint);
  if (folder) folder_.emplace(std::move(*folder));
  resumed_ = has_progress_ = true;
}

Session Session::in_memory(const std::string& command, RunOptions& options, JobContext context) {
  Session session(Json{{"command", command}}, options, std::move(context));
  session.keeps_folder_ = false;
  return session;
}

void Session::open(const std::string& name, const Fingerprint& inputs) {
  Fingerprint own = inputs;
  for (const auto& [number, fields] : checkpoint_.runs) own.add(fields);
  const std::vector<std::string> all = context_.team->exchange(own.hex());
  if (const auto odd = std::ranges::adjacent_find(all, std::not_equal_to<>()); odd != all.end())
    reject("ranks {} and {} have read different inputs or checkpoints; all must see the same files",
           odd - all.begin(), odd - all.begin() + 1);
  if (resumed_) {
    if (inputs.hex() == checkpoint_.fingerprint) return;
    std::string files;
    for (const char* key : {"table", "circuit", "observable", "graph", "init"}) {
      const Json path = checkpoint_.settings.value(key, Json());
      if (path.is_string() && path.get<std::string>().starts_with('/'))
        files += (files.empty() ? " (" : ", ") + path.get<std::string>();
    }
    reject("the run's inputs have changed since its checkpoint{}; restore them, or start a new run",
           files.empty() ? "" : files + ")");
  }
  checkpoint_.fingerprint = inputs.hex();
  if (!keeps_folder_ || context_.team->rank() != 0) return;
  try {
    folder_.emplace(RunFolder::create(options_.out, name));
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    lost_file_ = true;
    note_failure(error);
  }
  write_checkpoint();
}

std::vector<Json> Session::work_out(const std::string& name, std::size_t count,
                                    const std::function<Json(std::size_t)>& task) {
  Team& team = *context_.team;
  std::vector<Json> results = checkpoint_.choices.value(name, std::vector<Json>(count));
  results.resize(count);
  while (!interrupted_ && std::ranges::any_of(results, &Json::is_null)) {
    std::vector<std::size_t> mine;
    for (std::size_t i = team.rank(); i < count; i += team.size()) {
      if (results[i].is_null()) mine.push_back(i);
    }
    std::vector<Json> news(mine.size());
    try {
      parallel_for_if(2 * std::ssize(mine) > thread_count(), mine.size(), [&](std::size_t k, int) {
        if (std::cmp_less(k, thread_count()) || now() < last_checkpoint_ + interval_)
          news[k] = {mine[k], task(mine[k])};
      });
    } catch (const Interrupted&) {
      request_stop();  // the other ranks learn of it below
    }
    std::erase(news, Json());
    for (const std::string& message : team.exchange(to_text(news))) {
      for (const Json& item : Json::parse(message)) results[item[0]] = item[1];
    }
    checkpoint_.choices[name] = results;
    interrupted_ = anyone(stop_requested());
    if (interrupted_) clear_stop();
    if (!interrupted_ && now() < last_checkpoint_ + interval_) continue;
    write_checkpoint();
    has_progress_ = true;
    last_checkpoint_ = now();
  }
  return results;
}

void Session::rewind_to_cpu(const DeviceError& error) {
  if (checkpoint_.fingerprint.empty()) throw error;  // no run has begun, so there is nothing to keep
  if (context_.team->size() > 1)                     // and the other ranks cannot be called back
    throw DeviceError(fmt::format("{}; qnag resume with --device cpu can finish this run", error.what()));
  context_.warn(fmt::format("{}; the run goes on from its last checkpoint, on the CPU", error.what()));
  options_.simulator.move_to("cpu");
  next_run_ = 0;
  resumed_ = true;
}

bool Session::anyone(bool mine) const {
  return std::ranges::count(context_.team->exchange(mine ? "1" : "0"), "1") > 0;
}

double Session::seconds() const { return now() - began_; }

void Session::note_failure(const Error& error) {
  if (!std::exchange(warned_, true))
    context_.warn(fmt::format("{}; the run goes on, and its result will be printed", error.what()));
}

void Session::write_checkpoint() {
  if (!folder_) return;
  checkpoint_.seconds = seconds();
  try {
    write_atomically(folder_->path() / run_file::kCheckpoint, checkpoint_text(checkpoint_),
                     !checkpoint_.runs.empty());
  } catch (const Error& error) {
    note_failure(error);
  }
}

void Session::save(std::string_view file, std::string_view content) {
  if (!folder_) return;
  try {
    write_atomically(
        folder_->path() / file, content,
        file != run_file::kReport);  // it is 5 MB and holds no data of its own, so it is not synced
  } catch (const Error& error) {
    if (!std::exchange(lost_file_, true))
      context_.note(NoteKind::error,
                    fmt::format("{}; once the disk allows, qnag resume can finish this run", error.what()));
  }
}

Outcome Session::close(JobResult result, bool diverged) {
  result.command = checkpoint_.settings.at("command");
  result.seconds = seconds();
  if (folder_) result.out = folder_->path().string();
  const Json json = result_to_json(result);
  if (folder_) save(run_file::kResult, to_text(json, true));
  if (std::error_code ignored; folder_ && !interrupted_ && !lost_file_)
    std::filesystem::remove(folder_->path() / run_file::kCheckpoint, ignored);
  const Status status = interrupted_ ? Status::interrupted
                        : diverged   ? Status::diverged
                        : lost_file_ ? Status::not_saved
                                     : Status::done;
  return {std::move(result), status, to_text(json)};
}

void Session::abandon() {
  if (folder_ && !has_progress_) folder_->discard();
}

}  // namespace qnag
