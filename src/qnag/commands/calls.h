#pragma once

// The commands that optimize nothing, and so keep no run folder.

#include <string>

#include "qnag/commands/requests.h"
#include "qnag/commands/results.h"
#include "qnag/runs/context.h"

namespace qnag {

PredictResult predict_table(const PredictRequest& request, const JobContext& context = {});
EvalResult evaluate_circuit(const EvalRequest& request, const JobContext& context = {});
SampleResult sample_circuit(const SampleRequest& request, const JobContext& context = {});

/// OpenQASM 3 for the trained circuit.
std::string export_circuit(const ExportRequest& request);

}  // namespace qnag
