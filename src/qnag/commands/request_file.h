#pragma once

// Requests as JSON, in which checkpoints store them and Python sends them.

#include <string>
#include <string_view>

#include "qnag/base/json.h"
#include "qnag/commands/option.h"

namespace qnag {

Json option_to_json(const Option& option);

/// Sets the option's field. Null and empty text leave the default. A wrong type is an InputError.
void option_from_json(const Option& option, const Json& value);

std::string command_of(const JobRequest& request);
Options options_of(JobRequest& request);
RunOptions& run_options_of(JobRequest& request);

/// The command's request with every default. Throws unless the command optimizes.
JobRequest request_for(const std::string& command);

/// A checkpoint's settings. Paths are made absolute, since a run may be resumed from another working
/// directory.
Json request_to_json(JobRequest request);

/// Keys that the command does not have are passed over.
JobRequest request_from_json(const Json& json);

}  // namespace qnag
