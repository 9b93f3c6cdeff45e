#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "qnag/runs/context.h"

namespace qnag::cli {

/// To stdout.
void print(std::string_view text);

/// A line to stderr, in place of any progress bar.
void tell(std::string_view message);

/// Notes go to stderr, and so does a progress bar if that is a terminal.
JobContext terminal_context();
void clear_progress();

/// Rows of cells in aligned columns: the first to the left, the others to the right.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace qnag::cli
