#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qnag/base/json.h"
#include "qnag/base/team.h"

namespace qnag {

/// All that a command was asked to do. Each field is the flag of that name (docs/commands.md); one that is
/// empty or unset takes its default. A checkpoint stores it.
struct JobSettings {
  std::string command;
  std::string command_line;  ///< that repeats the run, for the report

  std::string table;  ///< these are paths, but for the formula
  std::string formula;
  std::string circuit;
  std::string observable;
  std::string graph;
  std::string run;  ///< a run folder or a model file

  std::vector<std::string> optimizer;
  std::vector<double> lr;
  std::optional<double> momentum;
  std::optional<std::int64_t> steps;
  std::optional<double> tolerance;
  std::vector<double> lower;  ///< bounds, which the library and Python take
  std::vector<double> upper;
  std::string init;
  std::int64_t starts = 1;
  bool trace = false;
  bool readout = false;
  std::string out;
  std::optional<double> checkpoint_every;

  std::uint64_t seed = 0;
  std::string shots;  ///< a number or "auto"
  std::optional<double> shot_budget;
  std::string noise;
  std::string precision;
  std::string method;
  std::string device;
  bool explain = false;
  bool gradient = false;
  bool circuit_inputs = false;

  std::string label;
  std::vector<std::string> drop;
  std::vector<std::string> keep;
  std::vector<std::string> text;
  std::string case_rule;
  std::string format;
  std::string encoding;
  std::string decimal;
  std::string dates;
  std::string header;
  std::string group;
  std::string weight;
  bool balance = false;
  std::optional<double> penalty;
  std::optional<double> start_width;
  std::optional<double> holdout;
  std::optional<std::int64_t> cv;
  std::optional<std::int64_t> batch;
  std::string model;
  bool regress = false;
  std::string inputs;
  std::string ansatz;
  std::optional<int> qubits;
  std::optional<int> layers;

  /// Whether any flag says how circuits are to run.
  [[nodiscard]] bool names_hardware() const {
    return !(shots + noise + precision + method).empty() || is_on_gpu();
  }
  [[nodiscard]] bool is_on_gpu() const { return !device.empty() && device != "cpu"; }

  /// A method that was named for one kind of device cannot run on the other.
  void move_to(const std::string& other_device) {
    const bool was_on_gpu = is_on_gpu();
    device = other_device;
    if (is_on_gpu() != was_on_gpu) method.clear();
  }
};

Json settings_to_json(const JobSettings& settings);

/// Throws unless all of the team were asked the same. Each may find the input files at its own paths.
void require_same_job(const JobSettings& settings, Team& team);

/// Keys that are absent or null keep their defaults; an unknown key or a wrong type is an InputError.
JobSettings settings_from_json(const Json& json);

}  // namespace qnag
