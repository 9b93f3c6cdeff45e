#pragma once

#include <vector>

#include "qnag/base/json.h"
#include "qnag/jobs/splits.h"
#include "qnag/problems/model.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// Predictions beside the truth, over one or more sets of rows.
struct Scores {
  Vector actual;
  Vector predicted;

  void add(const Model& model, const TrainingTable& table, const RowList& rows, const Draw& draw);

  /// The accuracy, or for a regression R^2. NaN with no rows.
  [[nodiscard]] double score(bool regression) const;

  /// [actual][predicted]
  [[nodiscard]] std::vector<std::vector<std::size_t>> confusion(std::size_t classes) const;
};

/// For the report: what the model predicts across a plane through the rows, with some of them drawn on it.
/// With more than two features, the plane is that of their two principal components.
Json decision_panel(const Model& model, const TrainingTable& table, const Split& split);

}  // namespace qnag
