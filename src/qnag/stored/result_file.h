#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/report/result.h"

namespace qnag {

/// As result.json has it (docs/formats.md).
Json result_to_json(const JobResult& result);
Json run_to_json(const RunResult& run);

/// Reads a result of any format so far. Throws an InputError for a damaged file or a newer format.
JobResult result_from_json(const Json& stored, const std::string& source);

}  // namespace qnag
