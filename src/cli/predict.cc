#include "qnag/jobs/predict.h"

#include "cli/command.h"
#include "cli/terminal.h"

namespace qnag::cli {

Command predict_command() {
  using Type = Flag::Type;
  const auto run = [](const Request& request) {
    const TablePredictions found = predict_table(request.settings, request.context);
    if (request.json) {
      print(to_text(predictions_json(found)) + "\n");
    } else {
      write_predictions_csv(found, print);
    }
    return Status::done;
  };
  const std::vector<Flag> own = {
      {"model", Type::text, "", "A model.json, or the run's folder", "run"},
      {"table", Type::text, "", "A CSV file with the model's columns, in any order"},
      {"--readouts", Type::toggle, "", "Add the circuit's readouts for each row", "readout"},
      {"--circuit-inputs", Type::toggle, "",
       "Add the inputs that make the exported circuit give those readouts"},
  };
  return {"predict",
          "Apply a trained model to a table, as CSV on stdout",
          {"qnag predict runs/iris-1/model.json new.csv > predictions.csv"},
          joined({own, table_flags(), hardware_flags("Shots for each row (default: exact)")}),
          run};
}

}  // namespace qnag::cli
