#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "qnag/commands/results.h"

namespace qnag {

/// What --json prints, on one line.
std::string json_of(const EvalResult& result);
std::string json_of(const SampleResult& result);
std::string json_of(const PredictResult& result);
std::string json_of(const DevicesResult& result);
std::string json_of_export(const std::string& qasm);

/// A header line and then one line for each row, in pieces.
void write_csv(const PredictResult& result, const std::function<void(std::string_view)>& write);

}  // namespace qnag
