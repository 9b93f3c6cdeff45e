#pragma once

// Each of qnag's commands as one call. The command line and Python are thin doors to these.

#include <string>

#include "qnag/commands/calls.h"

namespace qnag {

/// `train`, `descend`, `minimize` or `maxcut`. It writes a run folder.
Outcome run_job(JobRequest request, const JobContext& context = {});

/// Continues a run from its checkpoint. For a finished run it returns the stored result.
Outcome resume_job(const ResumeRequest& request, const JobContext& context = {});

DevicesResult list_devices();

std::string version();

}  // namespace qnag
