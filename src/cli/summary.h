#pragma once

#include "cli/command.h"

namespace qnag::cli {

/// Prints an optimizing command's outcome, as JSON or as a short summary.
Status show_outcome(const Outcome& outcome, const Request& request);

inline Status optimize_and_show(const Request& request) {
  return show_outcome(run_job(request.settings, request.context), request);
}

}  // namespace qnag::cli
