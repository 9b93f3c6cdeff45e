#pragma once

#include <future>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "qnag/runs/context.h"

namespace qnag::cli {

/// To stdout.
void print(std::string_view text);

/// A line to stderr, in place of any progress bar.
void tell(std::string_view message);

/// Notes go to stderr.
JobContext terminal_context();

/// While it lives, a thread of its own shows the progress on stderr, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(const Progress& progress);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

 private:
  std::promise<void> ended_;
  std::thread drawer_;
};

/// Rows of cells in aligned columns: the first to the left, the others to the right.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace qnag::cli
