#pragma once

// Starting from an earlier model, whose columns and classes are matched by name.

#include <string>

#include "qnag/learn/model.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// Puts the table's features in the order of the model's, and throws unless they are the same columns.
/// `source` names the model's file.
void order_columns_like(const Model& earlier, const std::string& source, TrainingTable& table);

/// Parameters with which `model` computes what `earlier` does, though its scaling was fitted to other rows. A
/// category or a class that is new starts at zero. The columns are in one order already.
Vector transfer_parameters(const Model& earlier, const std::string& source, const Model& model);

}  // namespace qnag
