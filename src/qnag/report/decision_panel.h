#pragma once

#include "qnag/base/json.h"
#include "qnag/learn/model.h"
#include "qnag/learn/splits.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// For the report: what the model predicts across a plane through the rows, with some of them drawn on it.
/// With more than two features, the plane is that of their two principal components.
Json decision_panel(const Model& model, const TrainingTable& table, const Split& split);

}  // namespace qnag
