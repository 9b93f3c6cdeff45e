#include "qnag/report/decision_panel.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "qnag/learn/network_runner.h"
#include "qnag/report/panels.h"

namespace qnag {
namespace {

RowList spread_sample(const RowList& rows, std::size_t most) {
  RowList sample(std::min(rows.size(), most));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = rows[i * rows.size() / sample.size()];
  return sample;
}

// A feature row is origin + u * directions[0] + v * directions[1].
struct Plane {
  Vector origin;
  std::array<Vector, 2> directions;
  std::array<std::string, 2> names = {"first principal component", "second principal component"};

  [[nodiscard]] double place(std::span<const double> row, int axis) const {
    const double squared_length = dot(directions[axis], directions[axis]);
    return squared_length > 0 ? (dot(row, directions[axis]) - dot(origin, directions[axis])) / squared_length
                              : 0;
  }
};

// One or two features keep their own axes and units.
Plane plane_of_features(const FeatureMap& map) {
  Plane plane{.directions = {Vector(map.size()), Vector(map.size())}, .names = {}};
  for (const FeatureColumn& column : map.columns) {
    for (const FeatureScale& feature : column.features) {
      const std::size_t axis = plane.origin.size();
      plane.origin.push_back(feature.of(0));
      plane.directions[axis][axis] = feature.scale;
      plane.names[axis] = map.names()[axis];
    }
  }
  return plane;
}

Plane principal_plane(const FeatureMatrix& matrix) {
  const auto row = [&](std::size_t r) {
    return std::span(matrix.values).subspan(r * matrix.width, matrix.width);
  };
  Plane plane{.origin = Vector(matrix.width)};
  for (std::size_t r = 0; r < matrix.rows(); ++r)
    add_scaled(plane.origin, 1 / static_cast<double>(matrix.rows()), row(r));
  Random random(0, Purpose::probe);
  for (int axis = 0; axis < 2; ++axis) {
    Vector& direction = plane.directions[axis] = Vector(matrix.width);
    for (double& entry : direction) entry = random.normal();
    for (int iteration = 0; iteration < 30; ++iteration) {  // power iteration on the covariance
      Vector next(matrix.width);
      for (std::size_t r = 0; r < matrix.rows(); ++r)
        add_scaled(next, dot(row(r), direction) - dot(plane.origin, direction), row(r));
      if (axis == 1) add_scaled(next, -dot(next, plane.directions[0]), plane.directions[0]);
      if (norm(next) > 0) direction = scaled(next, 1 / norm(next));
    }
  }
  return plane;
}

}  // namespace

Json decision_panel(const Model& model, const TrainingTable& table, const Split& split) {
  constexpr double kCycles = 1e8;
  const NetworkRunner runner(model.network, model.simulator, kBlockRows);
  const auto side = static_cast<std::size_t>(std::min(130.0, std::sqrt(kCycles / runner.row_cycles())));
  if (side < 12 || !runner.has_exact_value()) return {};

  RowList rows = spread_sample(split.train, 400);
  const std::size_t trained = rows.size();
  for (const std::size_t row : spread_sample(split.test, 200)) rows.push_back(row);
  FeatureMap unclipped = model.features;
  unclipped.clips = false;
  const FeatureMatrix shown = encode_features(unclipped, table.features, rows);
  const Plane plane = shown.width <= 2 ? plane_of_features(model.features) : principal_plane(shown);

  Json panel = {{"names", plane.names}, {"is_slice", shown.width > 2}, {"trained_rows", trained}};
  std::array<Vector, 2> axes;
  for (int axis = 0; axis < 2; ++axis) {
    Vector places;
    for (std::size_t at = 0; at < shown.values.size(); at += shown.width)
      places.push_back(plane.place(std::span(shown.values).subspan(at, shown.width), axis));
    axes[axis] = axis_around(std::ranges::min(places), std::ranges::max(places),
                             axis == 1 && shown.width == 1 ? 2 : side, 0.05);
    panel["rows"].push_back(rounded(places));
    panel["axes"].push_back(axes[axis]);
  }
  for (const std::size_t row : rows) panel["labels"].push_back(table.label.values[row]);

  FeatureMatrix grid{.width = shown.width};
  for (const double v : axes[1]) {
    for (const double u : axes[0]) {
      Vector features =
          plus_scaled(plus_scaled(plane.origin, u, plane.directions[0]), v, plane.directions[1]);
      hold_to_training_range(model.features, features);
      grid.values.insert(grid.values.end(), features.begin(), features.end());
    }
  }
  const Predictions found = predict(model, std::move(grid), {.probabilities = true});
  const std::size_t classes = model.classes.size();
  if (classes == 0) {
    panel["predictions"] = rounded(found.values);
    return panel;
  }
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    const auto predicted = static_cast<std::size_t>(found.values[i]);
    panel["predictions"].push_back(predicted);
    panel["per_cent"].push_back(std::lround(100 * found.probabilities[i * classes + predicted]));
  }
  return panel;
}

}  // namespace qnag
