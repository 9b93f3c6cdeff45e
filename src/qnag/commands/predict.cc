#include <utility>

#include "qnag/base/text.h"
#include "qnag/commands/calls.h"
#include "qnag/commands/inputs.h"
#include "qnag/qasm/qasm.h"
#include "qnag/stored/model_file.h"
#include "qnag/table/matching.h"

namespace qnag {
namespace {

std::vector<Column> columns_for(const Model& model, const PredictRequest& request) {
  CsvOptions options{.expects_header = model.features.has_header, .keeps_empty_rows = true};
  for (const FeatureColumn& column : model.features.columns) options.known_names.push_back(column.name);
  return take_matching_columns(model.features, open_table(request.table, request.reading, options));
}

}  // namespace

PredictResult predict_table(const PredictRequest& request, const JobContext& context) {
  Model model = load_model(request.model);
  model.simulator = request.simulator.over(model.simulator);
  if (request.reading.case_rule != CaseRule::ask) model.features.case_rule = request.reading.case_rule;
  if (!model.network.circuit &&
      (request.readouts || request.circuit_inputs || request.simulator.needs_circuit())) {
    reject(
        "a {} model has no circuit, so --readouts, --circuit-inputs, --method, --device, --shots and --noise "
        "do not apply",
        model.name);
  }
  if (request.simulator.noise) check_noise(*model.network.circuit, model.simulator, context);
  const Choice choice = simulation_for(model);

  const std::vector<Column> columns = columns_for(model, request);
  Predictions found = predict(
      model, columns, all_rows(columns[0].values.size()),
      {.probabilities = true,
       .readouts = request.readouts,
       .circuit_inputs = request.circuit_inputs,
       .draw = {.seed = request.seed,
                .shots = request.simulator.shots.for_value(choice.cost.exactness == Exactness::exact)}});
  const auto mention = [&](std::size_t count, const char* noun, const char* what) {
    if (count > 0) context.note(NoteKind::remark, fmt::format("note: {} {}", counted(count, noun), what));
  };
  mention(found.filled_cells, "missing cell", "filled from the training rows");
  mention(found.unseen_cells, "cell",
          "of a category that training never saw, counted as none of the known ones");
  mention(found.clipped_rows, "row", "beyond the training range, clipped to it");

  PredictResult result{.predictions = std::move(found.values),
                       .probabilities = {model.classes, std::move(found.probabilities)},
                       .readouts = {.values = std::move(found.readouts)},
                       .method = std::string(model.network.circuit ? choice.method->name : ""),
                       .filled_cells = found.filled_cells,
                       .unseen_cells = found.unseen_cells,
                       .clipped_rows = found.clipped_rows};
  for (const Observable& readout : model.network.readouts) {
    if (request.readouts) result.readouts.names.push_back(print_pauli(readout.terms[0].pauli));
  }
  if (request.circuit_inputs)
    result.circuit_inputs = {qasm_names(model.features.names()), std::move(found.circuit_inputs)};
  return result;
}

}  // namespace qnag
