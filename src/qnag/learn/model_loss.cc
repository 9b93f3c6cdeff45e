#include "qnag/learn/model_loss.h"

#include <algorithm>
#include <utility>

namespace qnag {

std::unique_ptr<TrainingLoss> loss_on_rows(const Model& model, const TrainingTable& table,
                                           const RowList& rows, const Vector& weights, Team& team) {
  Vector targets;
  Vector row_weights;
  for (const std::size_t row : rows) {
    targets.push_back((table.label.values[row] - model.target_mean) / model.target_scale);
    if (!weights.empty()) row_weights.push_back(weights[row]);
  }
  if (std::ranges::adjacent_find(row_weights, std::not_equal_to<>()) == row_weights.end())
    row_weights.clear();
  return std::make_unique<TrainingLoss>(model.network, model.simulator,
                                        encode_features(model.features, table.features, rows),
                                        std::move(targets), std::move(row_weights), team);
}

}  // namespace qnag
