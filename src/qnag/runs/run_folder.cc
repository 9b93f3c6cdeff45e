#include "qnag/runs/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "qnag/base/error.h"

namespace qnag {
namespace fs = std::filesystem;
namespace {

bool make_folder(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) throw Error(fmt::format("{}: the folder cannot be made: {}", path.string(), error.message()));
  return made;
}

}  // namespace

// The kernel drops the lock when its process ends, however it ends. On a file system without locks, the
// folder is used unlocked.
RunFolder::RunFolder(fs::path path, bool is_new)
    : path_(std::move(path)),
      is_new_(is_new),
      lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (lock_ < 0)
    reject("{}: the run folder cannot be opened: {}", path_.string(), std::generic_category().message(errno));
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    reject("{}: another process is still writing this run", path_.string());
  }
}

RunFolder::RunFolder(RunFolder&& other) noexcept
    : path_(std::move(other.path_)), is_new_(other.is_new_), lock_(std::exchange(other.lock_, -1)) {}

RunFolder::~RunFolder() {
  if (lock_ >= 0) close(lock_);
}

RunFolder RunFolder::create(const std::string& wanted, const std::string& name) {
  std::error_code ignored;
  if (wanted.empty()) {
    std::string stem = name.substr(0, 40);
    std::ranges::replace_if(
        stem, [](unsigned char c) { return c >= 0x80 || (std::isalnum(c) == 0 && c != '-'); }, '_');
    for (int number = 1;; ++number) {
      const fs::path path = fmt::format("runs/{}-{}", stem, number);
      if (!fs::exists(path, ignored) && make_folder(path)) return {path, true};
    }
  }
  for (fs::path part = wanted; part.has_relative_path(); part = part.parent_path()) {
    if (fs::exists(part, ignored) && !fs::is_directory(part, ignored))
      reject("--out is {}, but {} is not a folder", wanted, part.string());
  }
  RunFolder folder(wanted, make_folder(wanted));
  for (std::string_view file : run_file::kAll) {
    if (!fs::exists(folder.path() / file, ignored)) continue;
    reject("{} already holds {}, and qnag never overwrites a run; choose another --out{}", wanted, file,
           file == run_file::kCheckpoint ? ", or continue it with qnag resume" : "");
  }
  return folder;
}

RunFolder RunFolder::reopen(const std::string& path) {
  RunFolder folder(path, false);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    // What a killed run was in the middle of writing: NAME.PID.partial.
    const bool is_ours = std::ranges::count(run_file::kAll, entry.path().stem().stem().string()) > 0;
    if (is_ours && entry.path().extension() == ".partial") fs::remove(entry.path(), ignored);
  }
  return folder;
}

void RunFolder::discard() const {
  std::error_code ignored;
  fs::remove(path_ / run_file::kCheckpoint, ignored);
  if (is_new_) fs::remove(path_, ignored);
}

}  // namespace qnag
