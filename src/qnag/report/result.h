#pragma once

// What a command that optimizes has found. Each field is the key of that name (docs/commands.md). A number
// that is not known is NaN.

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/vectors.h"

namespace qnag {

struct NamedValues {
  std::vector<std::string> names;
  Vector values;
};

struct ShotsTaken {
  double std_error = NAN;
  double exact_value = NAN;
  std::int64_t total_shots = 0;
};

struct StartsSpread {
  Vector values;
  double best = NAN;
  double median = NAN;
  double worst = NAN;
  std::int64_t diverged = 0;
};

struct TracedStep {
  std::size_t step = 0;
  double value = NAN;
  Vector point;
  Vector lookahead;
  std::optional<double> readout;
  std::optional<double> readout_exact;
};

struct CutResult {
  double expected_cut = NAN;
  double optimal_cut = NAN;
  std::optional<double> best_cut;
  std::optional<std::vector<std::vector<std::string>>> partition;
};

struct LeftOutColumn {
  std::string column;
  std::string reason;
};

/// How the table was read and split.
struct TableFacts {
  std::string label;
  std::size_t rows = 0;
  std::size_t train_rows = 0;
  std::size_t test_rows = 0;
  std::size_t features = 0;
  std::vector<std::string> columns;
  std::vector<LeftOutColumn> left_out;
  std::size_t unlabelled_rows = 0;
  std::size_t weightless_rows = 0;
  std::size_t copied_rows = 0;
  bool repeats_by_nature = false;
  std::size_t filled_cells = 0;
  std::optional<std::size_t> groups;
};

struct ValidationTrial {
  double penalty = NAN;
  double start_width = NAN;
  double loss = NAN;
  double std_error = NAN;
};

/// Accuracies or, for a regression, R².
struct ModelScores {
  double train = NAN;
  double test = NAN;
  std::optional<double> cv;
  std::optional<Vector> fold_scores;
  Vector interval;  ///< empty if the rows are too few to judge
  double constant = NAN;
  double baseline = NAN;
  double classical = NAN;
  std::optional<std::size_t> classical_parameter_count;
  std::optional<std::map<std::string, std::string>> verdicts;
  std::optional<std::vector<std::vector<std::size_t>>> confusion;
  std::optional<Vector> recall;
};

struct TrainResult {
  std::string model;
  TableFacts table;
  std::size_t parameter_count = 0;
  std::optional<double> penalty;
  std::optional<double> start_width;
  std::optional<std::vector<ValidationTrial>> validation;
  std::optional<std::vector<std::string>> classes;  ///< none for a regression
  ModelScores scores;
};

/// The result of one optimizer, at its best start.
struct RunResult {
  std::string optimizer;
  double value = NAN;
  std::optional<NamedValues> parameters;
  std::int64_t steps = 0;
  std::int64_t evaluations = 0;
  std::string stop_reason;
  std::optional<double> lr;
  std::optional<double> stable_lr;
  std::optional<std::string> diagnosis;
  std::optional<std::size_t> batch;
  std::optional<ShotsTaken> shots;
  std::optional<StartsSpread> starts;
  std::optional<std::vector<TracedStep>> trajectory;
  std::optional<int> qubits;
  std::optional<std::string> method;
  std::optional<std::string> exactness;  ///< "exact", or "sampled" for a run with shots
  std::optional<std::string> device;
  std::optional<double> ground_energy;
  std::optional<double> reachable_energy;
  std::optional<double> hf_energy;
  std::optional<bool> is_hartree_fock;
  std::optional<double> spin_squared;
  std::optional<double> spin_penalty;
  std::optional<CutResult> cut;
  std::optional<TrainResult> training;
  std::string finding;

  /// For a run of a circuit, once `shots` is set.
  void set_simulation(int circuit_qubits, std::string_view method_name, const std::string& device_name) {
    qubits = circuit_qubits;
    method = method_name;
    exactness = shots ? "sampled" : "exact";
    device = device_name;
  }

  [[nodiscard]] double best_known_value() const {
    return shots && !std::isnan(shots->exact_value) ? shots->exact_value : value;
  }
};

struct JobResult {
  std::string command;
  std::string finding;
  std::vector<RunResult> runs;  ///< several if optimizers or rates were compared
  std::size_t best_run = 0;
  double seconds = 0;
  std::string out;  ///< the run's folder, if it has one

  [[nodiscard]] const RunResult& best() const { return runs.at(best_run); }
};

}  // namespace qnag
