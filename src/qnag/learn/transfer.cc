#include "qnag/learn/transfer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/table/matching.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

// An earlier layer's input, as offset + factor * the new input at `place`.
struct Source {
  std::optional<std::size_t> place;
  double factor = 1;
  double offset = 0;
};

std::optional<std::size_t> find_category(const std::vector<std::string>& names, const std::string& wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, value_key(wanted), value_key);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::vector<Source> feature_sources(const FeatureMap& earlier, const FeatureMap& map) {
  std::vector<Source> sources;
  std::size_t first = 0;
  for (std::size_t c = 0; c < map.columns.size(); ++c) {
    const FeatureColumn& old_column = earlier.columns[c];
    const FeatureColumn& column = map.columns[c];
    for (std::size_t i = 0; i < old_column.features.size(); ++i) {
      const FeatureScale& old_scale = old_column.features[i];
      const auto place = column.is_text ? find_category(column.categories, old_column.categories[i]) : 0;
      if (!place) {
        sources.push_back({.offset = old_scale.of(0)});
        continue;
      }
      const FeatureScale& scale = column.features[*place];
      sources.push_back(
          {first + *place, scale.scale > 0 ? old_scale.scale / scale.scale : 0, old_scale.of(scale.offset)});
    }
    first += column.features.size();
  }
  return sources;
}

std::vector<Source> unchanged(std::size_t count) {
  std::vector<Source> sources;
  for (std::size_t i = 0; i < count; ++i) sources.push_back({i});
  return sources;
}

// `outputs` gives the new place of each earlier output, which becomes offset + factor * what it was.
void transfer_layer(const Linear& earlier, std::span<const double> from, const std::vector<Source>& inputs,
                    const std::vector<Source>& outputs, const Linear& layer, std::span<double> to) {
  for (std::size_t out = 0; out < earlier.outputs; ++out) {
    const Source& output = outputs[out];
    if (!output.place) continue;
    double bias = earlier.has_bias ? from[earlier.weights() + out] : 0;
    for (std::size_t in = 0; in < earlier.inputs; ++in) {
      const double weight = from[in * earlier.outputs + out];
      bias += weight * inputs[in].offset;
      if (const auto place = inputs[in].place)
        to[*place * layer.outputs + *output.place] += output.factor * weight * inputs[in].factor;
    }
    if (layer.has_bias) to[layer.weights() + *output.place] = output.offset + output.factor * bias;
  }
}

std::vector<Source> output_places(const Model& earlier, const std::string& source, const Model& model) {
  if (model.classes.empty())
    return {{0, earlier.target_scale / model.target_scale,
             (earlier.target_mean - model.target_mean) / model.target_scale}};
  std::vector<Source> places;
  for (const std::string& name : earlier.classes) places.push_back({find_category(model.classes, name)});
  if (std::ranges::none_of(places, [](const Source& each) { return each.place.has_value(); })) {
    reject("{}: the model in --init has the classes {}, but this table has {}", source,
           quote_list(earlier.classes), quote_list(model.classes));
  }
  return places;
}

std::string shape_of(const Model& model) {
  const Network& network = model.network;
  std::string kind = fmt::format("{} {}", model.name, model.classes.empty() ? "regressor" : "classifier");
  if (!network.circuit) return kind;
  return fmt::format("{} with {}, {} and {}", kind, counted(network.circuit->qubits, "qubit"),
                     network.has_encoder
                         ? counted(network.row_inputs, "encoded angle")
                         : fmt::format("{}, {}", counted(network.row_inputs, "feature"),
                                       counted(network.circuit_parameters(), "trained angle")),
                     counted(network.readouts.size(), "readout"));
}

}  // namespace

void order_columns_like(const Model& earlier, const std::string& source, TrainingTable& table) {
  const FeatureMap& map = earlier.features;
  std::vector<std::string> names;
  for (const Column& column : table.features) names.push_back(column.name);
  std::vector<std::string> wanted;
  RowList order;
  for (const FeatureColumn& column : map.columns) {
    wanted.push_back(column.name);
    order.push_back(map.has_header && table.has_header ? find_name(names, column.name, map) : order.size());
  }
  if (order.size() != names.size() || std::ranges::count(order, names.size()) > 0) {
    reject(
        "{}: the model in --init has the columns {}, but this table gives {}; --drop and --keep choose them",
        source, quote_list(wanted, 20), quote_list(names, 20));
  }
  std::vector<Column> ordered;
  for (const FeatureColumn& known : map.columns) {
    const Column& column = ordered.emplace_back(std::move(table.features[order[ordered.size()]]));
    if (column.is_text != known.is_text) {
      reject(
          "{}: column {} holds {} for the model in --init, but not in this table; --text reads numbers as "
          "categories",
          source, quote(column.name), known.is_text ? "categories" : "numbers");
    }
    // A bare number is in the model's unit, except that per cent is divided by 100.
    const std::string& unit = column.format.unit;
    const bool is_bare = unit.empty() || known.format.unit.empty();
    if (unit != known.format.unit && (!is_bare || known.format.unit == "%")) {
      reject("{}: column {} is in {} for the model in --init, but in {} in this table", source,
             quote(column.name), quote(known.format.unit), unit.empty() ? "bare numbers" : quote(unit));
    }
  }
  table.features = std::move(ordered);
}

Vector transfer_parameters(const Model& earlier, const std::string& source, const Model& model) {
  if (shape_of(earlier) != shape_of(model))
    reject("{}: the model in --init is a {}, but this run makes a {}", source, shape_of(earlier),
           shape_of(model));
  const Network& old_network = earlier.network;
  const Network& network = model.network;
  const std::span<const double> from = earlier.parameters;
  const std::vector<Source> features = feature_sources(earlier.features, model.features);
  Vector parameters(network.size());
  transfer_layer(old_network.encoder(), from, features, unchanged(network.encoder().outputs),
                 network.encoder(), parameters);
  std::ranges::copy(from.subspan(old_network.encoder().size(), network.circuit_parameters()),
                    std::span(parameters).subspan(network.encoder().size()).begin());
  transfer_layer(old_network.head(), from.subspan(old_network.head_offset()),
                 network.circuit ? unchanged(network.readouts.size()) : features,
                 output_places(earlier, source, model), network.head(),
                 std::span(parameters).subspan(network.head_offset()));
  return parameters;
}

}  // namespace qnag
