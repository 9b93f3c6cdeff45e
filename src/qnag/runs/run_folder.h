#pragma once

#include <filesystem>
#include <string>

#include "qnag/stored/run_files.h"

namespace qnag {

/// A run's folder, locked against other processes for as long as this lives.
class RunFolder {
 public:
  /// `wanted`, or if that is empty the first free one of runs/NAME-1, -2, ... It never takes an earlier
  /// run's. Throws an InputError if `wanted` is taken, and a plain Error if the disk refuses.
  static RunFolder create(const std::string& wanted, const std::string& name);

  /// An earlier run's, to resume it.
  static RunFolder reopen(const std::string& path);

  RunFolder(RunFolder&& other) noexcept;
  ~RunFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Takes back a new folder in which nothing was done.
  void discard() const;

 private:
  RunFolder(std::filesystem::path path, bool is_new);

  std::filesystem::path path_;
  bool is_new_;
  int lock_;
};

}  // namespace qnag
