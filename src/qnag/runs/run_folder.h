#pragma once

#include <filesystem>
#include <string>

#include "qnag/stored/run_files.h"

namespace qnag {

/// A run's folder, locked against other processes for as long as this lives.
class RunFolder {
 public:
  /// Makes the folder `wanted`, or if that is empty the first free one of runs/NAME-1, -2, ... It never takes
  /// an earlier run's. Throws an InputError if `wanted` is taken, and a plain Error if the disk refuses.
  static RunFolder create(const std::string& wanted, const std::string& name);

  /// Locks an earlier run's folder, to resume the run.
  static RunFolder reopen(const std::string& path);

  RunFolder(RunFolder&& other) noexcept;
  ~RunFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Removes the first checkpoint of a job that did nothing, and the folder too if the job made it.
  void discard() const;

 private:
  RunFolder(std::filesystem::path path, bool is_new);

  std::filesystem::path path_;
  bool is_new_;
  int lock_;
};

}  // namespace qnag
