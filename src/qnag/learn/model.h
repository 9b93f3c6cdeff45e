#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "qnag/learn/network.h"
#include "qnag/optimize/objective.h"
#include "qnag/simulate/simulation.h"
#include "qnag/table/features.h"
#include "qnag/table/label.h"

namespace qnag {

/// Two hashes, which tell whether a later run has the same table and the same training rows, and tell nothing
/// of any one row.
struct SeenRows {
  std::string table;
  std::string training;  ///< empty if it may have learnt from other rows too

  bool operator==(const SeenRows&) const = default;
};

/// Everything that a prediction needs.
struct Model {
  std::string name;  ///< "quantum", "logistic", "linear" or "least-squares"
  std::string label;
  std::vector<std::string> classes;  ///< none for a regression
  ClassType class_type = ClassType::text;
  double target_mean = 0;  ///< a regression predicts target_mean + target_scale * output
  double target_scale = 1;
  FeatureMap features;
  Network network;
  Vector parameters;
  SimulatorOptions simulator;

  /// For each angle of an encoder, the lowest and highest W x that a row may give. Features that are each in
  /// range can still add up to an angle that wraps, so such a row is drawn toward the mean until none does.
  std::vector<std::pair<double, double>> angle_ranges;

  std::optional<SeenRows> seen;  ///< formats 1 and 2 lack it
};

/// Sets a trained model's angle ranges from its training rows.
void fit_angle_ranges(Model& model, std::span<const Column> columns, const RowList& rows);

struct Predictions {
  Vector values;          ///< for each row, the index of its class or its number
  Vector probabilities;   ///< row by row, one for each class
  Vector readouts;        ///< row by row
  Vector scores;          ///< row by row, the head's outputs
  Vector circuit_inputs;  ///< row by row, for `circuit_of_raw_features`: filled, encoded and guarded
  std::size_t filled_cells = 0;
  std::size_t clipped_rows = 0;
  std::size_t unseen_cells = 0;
};

struct PredictOptions {
  bool probabilities = false;
  bool readouts = false;
  bool scores = false;
  bool circuit_inputs = false;
  Draw draw;  ///< for its seed and shots
};

/// `columns` are in the order of the model's.
Predictions predict(const Model& model, std::span<const Column> columns, const RowList& rows,
                    const PredictOptions& options = {});

/// For rows that are features already.
Predictions predict(const Model& model, FeatureMatrix features, const PredictOptions& options = {});

/// The model's circuit with its trained values bound, and its raw features as inputs. It does not guard them.
Circuit circuit_of_raw_features(const Model& model);

/// The method that runs the model's circuit, if it has one, and its cost. Throws if no method can.
Choice simulation_for(const Model& model);

}  // namespace qnag
