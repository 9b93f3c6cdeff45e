#include "qnag/commands/result_forms.h"

#include <span>

#include "qnag/base/json.h"
#include "qnag/table/csv_output.h"

namespace qnag {
namespace {

std::span<const double> row_of(const NamedColumns& columns, std::size_t row) {
  return std::span(columns.values).subspan(row * columns.names.size(), columns.names.size());
}

}  // namespace

std::string json_of(const EvalResult& result) {
  Json json = {{"method", result.method}, {"value", result.value}};
  if (result.shots) json["std_error"] = result.shots->std_error;
  if (result.gradient) json["gradient"] = named_values(result.gradient->names, result.gradient->values);
  if (!result.shots) return to_text(json);
  if (result.gradient)
    json["gradient_std_error"] = named_values(result.gradient->names, result.gradient_std_error);
  json["total_shots"] = result.shots->total_shots;
  if (!std::isnan(result.shots->exact_value)) json["exact_value"] = result.shots->exact_value;
  return to_text(json);
}

std::string json_of(const SampleResult& result) {
  Json::object_t counts;
  for (const auto& [key, count] : result.counts) counts.emplace_back(key, count);
  return to_text({{"method", result.method}, {"shots", result.shots}, {"counts", std::move(counts)}});
}

std::string json_of(const PredictResult& result) {
  const std::vector<std::string>& classes = result.probabilities.names;
  Json json = {{"predictions", Json::array()}};
  for (const double value : result.predictions)
    json["predictions"].push_back(classes.empty() ? Json(value)
                                                  : Json(classes[static_cast<std::size_t>(value)]));
  const auto add_rows = [&](const char* names_key, const char* key, const NamedColumns& columns) {
    if (columns.names.empty()) return;
    if (names_key != nullptr) json[names_key] = columns.names;
    Json& rows = json[key] = Json::array();
    for (std::size_t row = 0; row < result.predictions.size(); ++row) rows.push_back(row_of(columns, row));
  };
  add_rows("classes", "probabilities", result.probabilities);
  if (!result.method.empty()) json["method"] = result.method;
  add_rows(nullptr, "readouts", result.readouts);
  add_rows("circuit_input_names", "circuit_inputs", result.circuit_inputs);
  json.update({{"filled_cells", result.filled_cells},
               {"unseen_cells", result.unseen_cells},
               {"clipped_rows", result.clipped_rows}});
  return to_text(json);
}

std::string json_of(const DevicesResult& result) {
  Json devices = Json::array();
  for (const auto& [device, name, runtime, is_gpu, memory_bytes] : result.devices) {
    devices.push_back({{"device", device},
                       {"name", name},
                       {"runtime", runtime},
                       {"is_gpu", is_gpu},
                       {"memory_bytes", memory_bytes}});
  }
  return to_text({{"devices", std::move(devices)}, {"absent", result.absent}});
}

std::string json_of_export(const std::string& qasm) { return to_text({{"qasm", qasm}}); }

void write_csv(const PredictResult& result, const std::function<void(std::string_view)>& write) {
  const auto parts = {&result.probabilities, &result.readouts, &result.circuit_inputs};
  std::vector<std::string> headings;  // the classes come first
  std::string line = "prediction";
  for (const NamedColumns* part : parts) {
    for (const std::string& name : part->names) line += "," + headings.emplace_back(csv_cell(name));
  }
  write(line + "\n");
  for (std::size_t row = 0; row < result.predictions.size(); ++row) {
    const double value = result.predictions[row];
    line = result.probabilities.names.empty() ? fmt::format("{}", value)
                                              : headings[static_cast<std::size_t>(value)];
    for (const NamedColumns* part : parts) {
      for (const double entry : row_of(*part, row)) fmt::format_to(std::back_inserter(line), ",{}", entry);
    }
    write(line += '\n');
  }
}

}  // namespace qnag
