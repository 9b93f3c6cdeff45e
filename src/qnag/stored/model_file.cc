#include "qnag/stored/model_file.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "qnag/base/text.h"
#include "qnag/stored/circuit_file.h"
#include "qnag/stored/migrations.h"
#include "qnag/stored/noise_file.h"
#include "qnag/stored/run_files.h"

namespace qnag {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 3> kLosses = {"cross-entropy", "squared-error", "one-hot-squares"};
constexpr std::array<std::string_view, 3> kCaseRules = {"ask", "fold", "keep"};
constexpr std::array<std::string_view, 2> kPrecisions = {"double", "single"};
constexpr std::array<std::string_view, 4> kClassTypes = {"text", "integer", "float", "boolean"};

template <class Enum, std::size_t kCount>
Enum named(const std::array<std::string_view, kCount>& names, const Json& name, const std::string& source) {
  const auto* found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) reject("{}: the file is damaged: {} means nothing here", source, to_text(name));
  return static_cast<Enum>(found - names.begin());
}

Json column_to_json(const FeatureColumn& column) {
  const NumberFormat& format = column.format;
  Json json = {{"name", column.name}, {"type", column.is_text ? "text" : format.is_date ? "date" : "number"}};
  if (format.date_order) json["dates"] = kDateOrders[static_cast<int>(*format.date_order)];
  if (format.decimal) json["decimal"] = std::string(1, *format.decimal);
  if (!format.unit.empty()) json["unit"] = format.unit;
  if (!format.gap.empty()) json["gap"] = format.gap;
  json.update({{"fill", column.fill}, {"scales", Json::array()}});
  if (column.is_text) json["categories"] = column.categories;
  for (const FeatureScale& scale : column.features)
    json["scales"].push_back({scale.offset, scale.scale, scale.low, scale.high});
  return json;
}

FeatureColumn column_from_json(const Json& json, const std::string& source) {
  FeatureColumn column{
      .name = json.at("name"), .is_text = json.contains("categories"), .fill = json.at("fill")};
  if (column.is_text) json["categories"].get_to(column.categories);
  NumberFormat& format = column.format = {
      .is_date = json.at("type") == "date", .unit = json.value("unit", ""), .gap = json.value("gap", "")};
  if (json.contains("dates")) format.date_order = named<DateOrder>(kDateOrders, json["dates"], source);
  if (json.contains("decimal")) format.decimal = json["decimal"] == "," ? ',' : '.';
  for (const Json& scale : json.at("scales"))
    column.features.push_back({scale.at(0), scale.at(1), scale.at(2), scale.at(3)});
  return column;
}

void check_fit(const Model& model, const std::string& source) {
  const Network& network = model.network;
  const auto require = [&](bool holds, const char* what) {
    if (!holds) reject("{}: the file is damaged: {}", source, what);
  };
  for (const FeatureColumn& column : model.features.columns) {
    require(column.features.size() == (column.is_text ? column.categories.size() : 1),
            "a column's scales do not match its categories");
    require(std::ranges::all_of(column.features,
                                [](const FeatureScale& s) { return s.low <= s.high && s.scale >= 0; }),
            "a column's range is reversed");
  }
  require(network.features > 0, "it has no features");
  require(model.classes.empty() == (network.loss == Loss::squared_error),
          "its classes do not match its loss");
  require(!network.circuit || network.has_encoder || network.row_inputs == network.features,
          "the circuit does not take one input for each feature");
  require(
      !network.circuit || (network.row_inputs <= network.circuit->inputs.size() && !network.readouts.empty()),
      "the circuit lacks inputs or readouts");
  require(model.angle_ranges.size() == network.encoder().outputs,
          "the angle ranges do not match the encoder");
  require(model.parameters.size() == network.size(), "the number of parameters does not match the model");
}

}  // namespace

Json model_to_json(const Model& model) {
  const Network& network = model.network;
  const FeatureMap& features = model.features;
  Json json = {{"kind", "qnag model"},
               {"format", kStoredFormat},
               {"model", model.name},
               {"label", model.label},
               {"classes", model.classes},
               {"class_type", kClassTypes[static_cast<int>(model.class_type)]},
               {"target_mean", model.target_mean},
               {"target_scale", model.target_scale},
               {"has_header", features.has_header},
               {"case", kCaseRules[static_cast<int>(features.case_rule)]},
               {"clips", features.clips},
               {"angle_ranges", model.angle_ranges},
               {"loss", kLosses[static_cast<int>(network.loss)]},
               {"has_bias", network.has_bias}};
  if (model.seen) json["seen"] = {{"table", model.seen->table}, {"training", model.seen->training}};
  for (const FeatureColumn& column : features.columns) json["columns"].push_back(column_to_json(column));
  if (network.circuit) {
    const Noise& noise = model.simulator.noise;
    Json& circuit = json["circuit"] = circuit_to_json(*network.circuit);
    circuit.update({{"row_inputs", network.row_inputs},
                    {"has_encoder", network.has_encoder},
                    {"precision", kPrecisions[static_cast<int>(model.simulator.precision)]},
                    {"noise", noise.text.starts_with('{') ? Json::parse(noise.text) : Json(noise.text)}});
    for (const Observable& readout : network.readouts)
      circuit["readouts"].push_back(trim(print_observable(readout)));
  }
  json["parameters"] = model.parameters;
  return json;
}

Model model_from_json(Json json, const std::string& source) {
  require_format(json, "model", source);
  Model model = read_fields(source, [&] {
    migrate_model(json);
    Model read{.name = json.at("model"),
               .label = json.at("label"),
               .classes = json.at("classes"),
               .class_type = named<ClassType>(kClassTypes, json.at("class_type"), source),
               .target_mean = json.at("target_mean"),
               .target_scale = json.at("target_scale"),
               .parameters = json.at("parameters"),
               .angle_ranges = json.at("angle_ranges")};
    if (json.contains("seen")) read.seen = {json["seen"].at("table"), json["seen"].at("training")};
    read.features = {.has_header = json.at("has_header"),
                     .case_rule = named<CaseRule>(kCaseRules, json.at("case"), source),
                     .clips = json.at("clips")};
    for (const Json& column : json.at("columns"))
      read.features.columns.push_back(column_from_json(column, source));
    Network& network = read.network = {.features = read.features.size(),
                                       .outputs = std::max<std::size_t>(read.classes.size(), 1),
                                       .has_bias = json.at("has_bias"),
                                       .loss = named<Loss>(kLosses, json.at("loss"), source)};
    if (!json.contains("circuit")) return read;
    const Json& stored = json["circuit"];
    network.circuit = circuit_from_json(stored, source);
    network.row_inputs = stored.at("row_inputs");
    network.has_encoder = stored.at("has_encoder");
    for (const Json& readout : stored.at("readouts"))
      network.readouts.push_back(parse_observable(readout.get<std::string>(), source));
    const Json& noise = stored.at("noise");
    read.simulator = {
        noise.is_object() ? noise_from_json(noise, source) : parse_rates(noise.get<std::string>()),
        named<Precision>(kPrecisions, stored.at("precision"), source)};
    return read;
  });
  check_fit(model, source);
  return model;
}

Model load_model(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  const std::string file = is_folder ? (std::filesystem::path(path) / run_file::kModel).string() : path;
  if (is_folder && !std::filesystem::exists(file, ignored))
    reject("{}: this folder has no model; only a run of train that did not diverge has one", path);
  return model_from_json(read_json(file), file);
}

}  // namespace qnag
