#pragma once

#include <optional>
#include <string>

#include "qnag/commands/requests.h"
#include "qnag/learn/examples.h"
#include "qnag/learn/model.h"
#include "qnag/learn/penalty_search.h"
#include "qnag/runs/session.h"

namespace qnag {

/// A kind of model, ready to be fitted to any rows of a table. The examples must outlive it.
class Recipe {
 public:
  /// The model that the request asks for.
  Recipe(const Examples& examples, const TrainRequest& request, const JobContext& context);

  /// Logistic or linear regression.
  static Recipe linear(const Examples& examples) { return Recipe(examples); }

  /// A classical network with as many parameters as this quantum model.
  [[nodiscard]] Recipe classical() const;

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Whether its penalty and start are to be chosen or given. A linear model's are fixed.
  [[nodiscard]] bool is_tunable() const { return is_network() && !has_fixed_ridge_; }

  /// The strength of a penalty that is not tunable.
  [[nodiscard]] double fixed_penalty(const Model& model) const {
    return is_network() ? 1 : model.network.penalty.head;
  }

  /// Those of a split's training rows that the model is fitted to.
  [[nodiscard]] RowList fitted_rows(const RowList& rows) const {
    return is_tunable() ? examples_.merged(rows) : rows;
  }

  /// A model with its scaling fitted to these rows, and no parameters yet.
  [[nodiscard]] Model prepare(const RowList& rows) const;

  /// The cheaper model on which the penalty is searched for: it has no noise, and at most a few qubits.
  [[nodiscard]] Model stand_in(Model model) const;

  /// The loss of a prepared model on its rows. All three must outlive the request.
  [[nodiscard]] RunRequest request(const Model& model, const RowList& rows) const;

 private:
  explicit Recipe(const Examples& examples)
      : examples_(examples),
        table_(examples.table()),
        name_(examples.is_regression() ? "linear" : "logistic") {}
  [[nodiscard]] bool is_network() const { return name_ == "quantum" || name_ == "classical"; }
  [[nodiscard]] Network quantum_network_for(const Task& task) const;
  [[nodiscard]] Network network_for(const Task& task) const;
  [[nodiscard]] Scaling scaling() const;

  const Examples& examples_;
  const TrainingTable& table_;
  std::string name_;
  std::string built_in_;  // "zz" or "amplitude"
  std::optional<FeatureInputs> own_circuit_;
  std::optional<int> qubits_;
  std::optional<int> layers_;
  std::optional<double> linear_penalty_;
  SimulatorOptions simulator_;
  bool has_fixed_ridge_ = false;
};

}  // namespace qnag
