#pragma once

#include <optional>
#include <string>

#include "qnag/jobs/session.h"
#include "qnag/problems/model.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// A kind of model, ready to be fitted to any rows of a table.
class Recipe {
 public:
  /// The model that the settings ask for.
  Recipe(const TrainingTable& table, const JobSettings& settings, const JobContext& context);

  /// Logistic or linear regression.
  static Recipe baseline(const TrainingTable& table) { return Recipe(table); }

  /// A model with its scaling fitted to these rows, and no parameters yet.
  [[nodiscard]] Model prepare(const RowList& rows) const;

  /// The loss of a prepared model on its rows. All three must outlive the request.
  [[nodiscard]] RunRequest request(const Model& model, const RowList& rows) const;

  [[nodiscard]] bool is_quantum() const { return name_ == "quantum"; }

 private:
  explicit Recipe(const TrainingTable& table)
      : table_(table), name_(table.label.is_text ? "logistic" : "linear") {}
  [[nodiscard]] Network network_for(const Task& task) const;

  const TrainingTable& table_;
  std::string name_;
  std::string built_in_;  // "zz" or "amplitude"
  std::optional<FeatureInputs> own_circuit_;
  std::optional<int> qubits_;
  std::optional<int> layers_;
  Hardware hardware_;
};

}  // namespace qnag
