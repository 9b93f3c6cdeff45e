#pragma once

// What each command can be asked. Each field is the flag of that name (docs/commands.md), and one that is
// empty or unset takes its default.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "qnag/runs/options.h"
#include "qnag/table/column.h"

namespace qnag {

struct InputObject;

/// A file, or text or an object in its place. Then `path` only names the input in messages, and a checkpoint
/// holds it whole.
struct Source {
  std::string path;
  std::optional<std::string> text;
  std::shared_ptr<const InputObject> object;

  [[nodiscard]] bool empty() const { return path.empty() && !text; }
};

/// How to read a table, where its file does not show that.
struct TableOptions {
  std::string encoding;
  std::optional<bool> header;
  std::string decimal;
  std::string dates;
  CaseRule case_rule = CaseRule::ask;
};

struct ModelOptions {
  std::string model;
  std::optional<int> qubits;
  std::optional<int> layers;
  Source circuit;  ///< or "zz" or "amplitude"
  std::string inputs;
  std::optional<double> penalty;
  std::optional<double> start_width;
  /// Set for a checkpoint of format 1: a fixed ridge on features of unit length replaces the chosen penalty.
  bool has_fixed_ridge = false;
};

/// Whether `--circuit` names one of qnag's own, whatever file or folder has that name too.
inline bool is_built_in_circuit(std::string_view name) { return name == "zz" || name == "amplitude"; }

struct TrainRequest {
  Source table;  ///< empty for the built-in Iris
  TableOptions reading;
  std::string label;
  std::vector<std::string> drop;
  std::vector<std::string> keep;
  std::vector<std::string> text;
  bool regress = false;
  std::string group;
  std::string weight;
  bool balance = false;
  std::optional<double> holdout;
  std::optional<std::int64_t> cv;
  std::optional<std::int64_t> batch;
  ModelOptions model;
  RunOptions run;
  /// Set for a checkpoint of format 1: the table is taken as it stands, with no search for dates, ids or
  /// copies of a row.
  bool is_literal = false;
  /// Set for a checkpoint of format 1 or 2: an id that repeats does not keep its rows together.
  bool groups_only_as_asked = false;
};

struct DescendRequest {
  std::string formula;
  RunOptions run;
};

struct MinimizeRequest {
  Source circuit;     ///< empty for a built-in ansatz
  Source observable;  ///< or a molecule, or a sum of objectives
  std::string ansatz;
  std::optional<int> layers;
  std::optional<int> frozen;
  RunOptions run;
  Vector active;  ///< electrons and orbitals
  Vector occupations;
  std::optional<double> spin_penalty;
  /// Set by Python: --init comes from a calculation whose orbitals may have other signs.
  bool fits_signs = false;
  /// Set for a checkpoint of format 1 or 2: the molecule has sorted orbitals, that format's start and no spin
  /// penalty.
  bool sorts_orbitals = false;
  /// Set for a checkpoint of format 1 or 2: the default layers fall only above 32 qubits.
  bool keeps_deep_defaults = false;
};

struct MaxcutRequest {
  Source graph;
  std::string format;
  std::optional<bool> header;
  std::string weight;
  CaseRule case_rule = CaseRule::ask;
  std::optional<int> layers;
  RunOptions run;
  bool is_literal = false;  ///< set for a checkpoint of format 1: a first line that may be an edge is one
  std::string loops;
  /// Set for a checkpoint of format 1 or 2: the default layers fall only above 31 nodes, to what fits 8 GiB.
  bool keeps_deep_defaults = false;
};

/// A command that optimizes.
using JobRequest = std::variant<TrainRequest, DescendRequest, MinimizeRequest, MaxcutRequest>;

struct ResumeRequest {
  std::string run;
  std::string device;  ///< empty for the run's own, or the CPU if that is gone
};

struct PredictRequest {
  std::string model;
  Source table;
  TableOptions reading;
  bool readouts = false;
  bool circuit_inputs = false;
  SimulatorFlags simulator;
  std::uint64_t seed = 0;
};

struct SampleRequest {
  Source circuit;
  std::string at;
  SimulatorFlags simulator;
  std::uint64_t seed = 0;
};

struct EvalRequest : SampleRequest {
  Source observable;
  bool gradient = false;
  bool explain = false;
};

struct ExportRequest {
  std::string run;  ///< a run's folder, or a model file
};

}  // namespace qnag
