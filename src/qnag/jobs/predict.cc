#include "qnag/jobs/predict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>

#include "qnag/base/text.h"
#include "qnag/jobs/model_file.h"
#include "qnag/jobs/options.h"
#include "qnag/qasm/qasm.h"
#include "qnag/table/csv_output.h"
#include "qnag/table/matching.h"

namespace qnag {
namespace {

std::span<const double> row_of(const Vector& matrix, std::size_t rows, std::size_t row) {
  return std::span(matrix).subspan(row * (matrix.size() / rows), matrix.size() / rows);
}

}  // namespace

TablePredictions predict_table(const JobSettings& settings, const JobContext& context) {
  Model model = load_model(settings.run);
  const Hardware asked = hardware_of(settings);
  if (!settings.noise.empty()) model.hardware.noise = asked.noise;
  if (!settings.precision.empty()) model.hardware.precision = asked.precision;
  model.hardware.method = asked.method;
  model.hardware.device = asked.device;
  if (!settings.case_rule.empty()) model.features.case_rule = parse_case_rule(settings.case_rule);
  const std::optional<Circuit>& circuit = model.network.circuit;
  if (!circuit && (settings.readout || settings.circuit_inputs ||
                   !(settings.shots + settings.noise + settings.method).empty() || settings.is_on_gpu())) {
    reject(
        "a {} model has no circuit, so --readouts, --circuit-inputs, --method, --device, --shots and --noise "
        "do not apply",
        model.name);
  }
  const bool needs_shots = !simulation_for(model).cost.is_exact;

  std::vector<std::string> names;
  for (const FeatureColumn& column : model.features.columns) names.push_back(column.name);
  const std::vector<Column> columns =
      take_matching_columns(model.features, open_table(settings, {.known_names = names,
                                                                  .expects_header = model.features.has_header,
                                                                  .keeps_empty_rows = true}));
  const Draw draw{.seed = settings.seed, .shots = shots_of(settings, needs_shots ? kDefaultShots : 0)};
  Predictions predictions = predict(model, columns, all_rows(columns[0].values.size()),
                                    {.probabilities = true,
                                     .readouts = settings.readout,
                                     .circuit_inputs = settings.circuit_inputs,
                                     .draw = draw});

  const auto mention = [&](std::size_t count, const char* noun, const char* what) {
    if (count > 0) context.note(fmt::format("note: {} {}", counted(count, noun), what));
  };
  mention(predictions.filled_cells, "missing cell", "filled from the training rows");
  mention(predictions.unseen_cells, "cell",
          "of a category that training never saw, counted as none of the known ones");
  mention(predictions.clipped_rows, "row", "beyond the training range, clipped to it");
  return {std::move(model), std::move(predictions)};
}

Json predictions_json(const TablePredictions& found) {
  const auto& [model, predictions] = found;
  const std::size_t rows = predictions.values.size();
  Json json = {{"predictions", Json::array()}};
  for (const double value : predictions.values) {
    json["predictions"].push_back(
        model.classes.empty() ? Json(value) : Json(model.classes[static_cast<std::size_t>(value)]));
  }
  const auto add_matrix = [&](const char* key, const Vector& matrix) {
    Json& list = json[key] = Json::array();
    for (std::size_t row = 0; row < rows; ++row) list.push_back(row_of(matrix, rows, row));
  };
  if (!model.classes.empty()) {
    json["classes"] = model.classes;
    add_matrix("probabilities", predictions.probabilities);
  }
  if (model.network.circuit) json["method"] = simulation_for(model).method->name;
  if (!predictions.readouts.empty()) add_matrix("readouts", predictions.readouts);
  if (!predictions.circuit_inputs.empty()) {
    json["circuit_input_names"] = qasm_names(model.features.names());
    add_matrix("circuit_inputs", predictions.circuit_inputs);
  }
  json.update({{"filled_cells", predictions.filled_cells},
               {"unseen_cells", predictions.unseen_cells},
               {"clipped_rows", predictions.clipped_rows}});
  return json;
}

void write_predictions_csv(const TablePredictions& found,
                           const std::function<void(std::string_view)>& write) {
  const auto& [model, predictions] = found;
  std::vector<std::string> classes;
  std::string line = "prediction";
  for (const std::string& name : model.classes) line += "," + classes.emplace_back(csv_cell(name));
  for (std::size_t i = 0; i < model.network.readouts.size() && !predictions.readouts.empty(); ++i) {
    line += "," + print_pauli(model.network.readouts[i].terms[0].pauli);
  }
  if (!predictions.circuit_inputs.empty())
    line += fmt::format(",{}", fmt::join(qasm_names(model.features.names()), ","));
  write(line + "\n");
  const std::size_t rows = predictions.values.size();
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = predictions.values[row];
    line = classes.empty() ? fmt::format("{}", value) : classes[static_cast<std::size_t>(value)];
    for (const Vector* matrix :
         {&predictions.probabilities, &predictions.readouts, &predictions.circuit_inputs}) {
      for (const double entry : row_of(*matrix, rows, row))
        fmt::format_to(std::back_inserter(line), ",{}", entry);
    }
    write(line += '\n');
  }
}

}  // namespace qnag
