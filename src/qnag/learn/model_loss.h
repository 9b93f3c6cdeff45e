#pragma once

#include <memory>

#include "qnag/learn/model.h"
#include "qnag/learn/training_loss.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// The loss of a model whose scaling is fitted, on these rows. `weights` has one for each row of the table,
/// or none.
std::unique_ptr<TrainingLoss> loss_on_rows(const Model& model, const TrainingTable& table,
                                           const RowList& rows, const Vector& weights,
                                           Team& team = solo_team());

}  // namespace qnag
