#include "qnag/learn/model.h"

#include <algorithm>

#include "qnag/base/memory.h"
#include "qnag/learn/network_runner.h"

namespace qnag {
namespace {

// Rows are encoded this many at a time, so that a large table is never held twice.
constexpr std::size_t kPiece = 1 << 14;

std::span<const std::size_t> piece_at(const RowList& rows, std::size_t first) {
  return std::span(rows).subspan(first, std::min(kPiece, rows.size() - first));
}

Vector centred_angles(const Model& model, std::span<const double> row) {
  Vector angles(model.network.encoder().outputs);
  for (std::size_t i = 0; i < row.size(); ++i)
    add_scaled(angles, row[i], std::span(model.parameters).subspan(i * angles.size()));
  return angles;
}

// The raw value that gives this feature. Rounding is undone where a shorter number gives the very same
// feature.
double raw_value(const FeatureScale& scale, double feature) {
  if (scale.scale == 0) return scale.offset;
  const double raw = 2 * (feature / 2 / scale.scale + scale.offset / 2);
  const double shorter = std::round(raw * 1e6) / 1e6 + 0.0;
  return scale.of(shorter) == feature ? shorter : raw;
}

// Returns how many rows were changed, here or by the feature map.
std::size_t hold_to_angle_ranges(const Model& model, FeatureMatrix& features) {
  features.clipped.resize(features.rows());
  for (std::size_t r = 0; r < features.rows() && !model.angle_ranges.empty(); ++r) {
    const std::span row = std::span(features.values).subspan(r * features.width, features.width);
    const Vector angles = centred_angles(model, row);
    double excess = 1;
    for (std::size_t a = 0; a < angles.size(); ++a)
      excess = std::max(
          excess, angles[a] / (angles[a] < 0 ? model.angle_ranges[a].first : model.angle_ranges[a].second));
    if (excess == 1) continue;
    for (double& feature : row) feature /= excess;
    features.clipped[r] = true;
  }
  return std::count(features.clipped.begin(), features.clipped.end(), true);
}

void read_row(const Model& model, const NetworkBlock& block, std::size_t r, std::size_t row,
              Predictions& out) {
  const std::size_t classes = model.classes.size();
  const auto output = [&](std::size_t k) { return block.output(k, r); };
  std::size_t best = 0;
  double positive_sum = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    if (output(k) > output(best)) best = k;
    positive_sum += std::max(output(k), 0.0);
  }
  if (!std::isfinite(output(best))) reject("the model's output for row {} is not a finite number", row + 1);
  out.values[row] =
      classes > 0 ? static_cast<double>(best) : model.target_mean + model.target_scale * output(0);
  for (std::size_t k = 0; k < classes && !out.probabilities.empty(); ++k) {
    // Least squares has no probabilities of its own; these are its positive scores as shares.
    const double share =
        positive_sum > 0 ? std::max(output(k), 0.0) / positive_sum : 1.0 / static_cast<double>(classes);
    out.probabilities[row * classes + k] =
        model.network.loss == Loss::cross_entropy ? block.probability(k, r) : share;
  }
  for (std::size_t k = 0; k < classes && !out.scores.empty(); ++k) out.scores[row * classes + k] = output(k);
  const std::size_t readouts = out.readouts.empty() ? 0 : model.network.readouts.size();
  for (std::size_t i = 0; i < readouts; ++i) out.readouts[row * readouts + i] = block.head_input(i, r);
}

Predictions make_room(const Model& model, std::size_t rows, const PredictOptions& options) {
  const auto room = [&](bool wanted, std::size_t per_row, const char* what) {
    if (wanted) require_memory(8.0 * static_cast<double>(rows * per_row), what);
    return Vector(wanted ? rows * per_row : 0);
  };
  return {
      .values = Vector(rows),
      .probabilities =
          room(options.probabilities, model.classes.size(), "a probability for each row and class"),
      .readouts = room(options.readouts, model.network.readouts.size(), "each row's readouts"),
      .scores = room(options.scores, model.classes.size(), "a score for each row and class"),
      .circuit_inputs = room(options.circuit_inputs, model.network.features, "each row's circuit inputs")};
}

void predict_piece(const Model& model, NetworkRunner& runner, FeatureMatrix features, std::size_t first_row,
                   Draw draw, Predictions& out) {
  const RowList rows = all_rows(features.rows());
  out.clipped_rows += hold_to_angle_ranges(model, features);
  const std::vector<FeatureScale> scales = model.features.scales();
  for (std::size_t at = 0; at < features.values.size() && !out.circuit_inputs.empty(); ++at)
    out.circuit_inputs[first_row * features.width + at] =
        raw_value(scales[at % features.width], features.values[at]);
  draw.number = first_row;
  runner.for_each_block(model.parameters, rows.size(), {0, runner.parts(rows.size())}, draw,
                        [&](NetworkBlock& block, std::size_t, RowRange places, bool) {
                          block.load(features,
                                     std::span(rows).subspan(places.first, places.end - places.first), {});
                          block.forward();
                          for (std::size_t place = places.first; place < places.end; ++place)
                            read_row(model, block, place - places.first, first_row + place, out);
                        });
  out.filled_cells += features.filled_cells;
  out.unseen_cells += features.unseen_cells;
}

}  // namespace

void fit_angle_ranges(Model& model, std::span<const Column> columns, const RowList& rows) {
  // In radians, so that an angle that hardly moves holds no row back. Beyond that there is no margin: the
  // farthest training row often lies just where the circuit's answer turns round.
  constexpr double kMinReach = 0.1;
  model.angle_ranges.assign(model.network.encoder().outputs, {-kMinReach, kMinReach});
  for (std::size_t first = 0; first < rows.size() && model.network.has_encoder; first += kPiece) {
    const FeatureMatrix piece = encode_features(model.features, columns, piece_at(rows, first));
    for (std::size_t at = 0; at < piece.values.size(); at += piece.width) {
      const Vector angles = centred_angles(model, std::span(piece.values).subspan(at, piece.width));
      for (std::size_t a = 0; a < angles.size(); ++a) {
        auto& [low, high] = model.angle_ranges[a];
        low = std::min(low, angles[a]);
        high = std::max(high, angles[a]);
      }
    }
  }
}

Predictions predict(const Model& model, std::span<const Column> columns, const RowList& rows,
                    const PredictOptions& options) {
  Predictions out = make_room(model, rows.size(), options);
  NetworkRunner runner(model.network, model.simulator, kBlockRows);
  for (std::size_t first = 0; first < rows.size(); first += kPiece) {
    predict_piece(model, runner, encode_features(model.features, columns, piece_at(rows, first)), first,
                  options.draw, out);
  }
  return out;
}

Predictions predict(const Model& model, FeatureMatrix features, const PredictOptions& options) {
  Predictions out = make_room(model, features.rows(), options);
  NetworkRunner runner(model.network, model.simulator, kBlockRows);
  predict_piece(model, runner, std::move(features), 0, options.draw, out);
  return out;
}

Circuit circuit_of_raw_features(const Model& model) {
  const Network& network = model.network;
  if (!network.circuit) reject("a {} model has no circuit", model.name);
  const std::vector<FeatureScale> scales = model.features.scales();
  const Linear encoder = network.encoder();
  return substitute_inputs(
      *network.circuit, model.features.names(), [&](ExprGraph& graph, std::uint32_t input) {
        const auto feature = [&](std::uint32_t i) {
          const Expr raw = graph.variable(i);
          return graph.scale(scales[i].scale, graph.subtract(raw, graph.constant(scales[i].offset)));
        };
        if (input >= network.row_inputs)
          return graph.constant(model.parameters[encoder.size() + input - network.row_inputs]);
        if (!network.has_encoder) return feature(input);
        Expr angle = graph.constant(model.parameters[encoder.weights() + input]);
        for (std::uint32_t i = 0; i < encoder.inputs; ++i)
          angle = graph.add(angle, graph.scale(model.parameters[i * encoder.outputs + input], feature(i)));
        return angle;
      });
}

Choice simulation_for(const Model& model) {
  const Network& network = model.network;
  if (!network.circuit) return {};
  return Simulation(*network.circuit, network.readouts, model.simulator, {network.row_inputs}).choice();
}

}  // namespace qnag
