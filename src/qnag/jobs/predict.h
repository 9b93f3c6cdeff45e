#pragma once

#include "qnag/jobs/jobs.h"
#include "qnag/problems/model.h"

namespace qnag {

struct TablePredictions {
  Model model;
  Predictions predictions;
};

/// The model in `settings.run` on the table in `settings.table`. `settings.readout` adds the circuit's
/// readouts, and `settings.circuit_inputs` the inputs of its export.
TablePredictions predict_table(const JobSettings& settings, const JobContext& context = {});

Json predictions_json(const TablePredictions& found);

/// A header line and then one line for each row, in pieces.
void write_predictions_csv(const TablePredictions& found, const std::function<void(std::string_view)>& write);

}  // namespace qnag
