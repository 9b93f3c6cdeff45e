#pragma once

#include <string>

#include "qnag/commands/results.h"

namespace qnag::cli {

/// A few lines for people.
std::string summary_of(const JobResult& result);
std::string summary_of(const EvalResult& result);
std::string summary_of(const SampleResult& result);
std::string summary_of(const DevicesResult& result);

}  // namespace qnag::cli
