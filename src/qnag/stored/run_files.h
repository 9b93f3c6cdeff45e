#pragma once

// The names of the files in a run folder (docs/formats.md).

#include <array>
#include <string_view>

namespace qnag::run_file {

constexpr std::string_view kResult = "result.json";
constexpr std::string_view kHistory = "history.csv";
constexpr std::string_view kReport = "report.html";
constexpr std::string_view kModel = "model.json";
constexpr std::string_view kCircuit = "circuit.qasm";
constexpr std::string_view kObservable = "observable.txt";
constexpr std::string_view kCheckpoint = "checkpoint.json";
inline constexpr std::array kAll = {kCheckpoint, kResult, kHistory, kReport, kModel, kCircuit, kObservable};

}  // namespace qnag::run_file
