#pragma once

// The last stage: columns to scaled numbers, by a map that is fitted on training rows and stored in the
// model.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "qnag/table/column.h"

namespace qnag {

using RowList = std::vector<std::size_t>;
RowList all_rows(std::size_t count);

/// How one number becomes a feature: (x - offset) * scale. Training saw x from low to high.
struct FeatureScale {
  double offset = 0;
  double scale = 1;
  double low = 0;
  double high = 0;

  /// In halves and bounded, so that no finite number overflows.
  [[nodiscard]] double of(double raw) const {
    return std::clamp((raw / 2 - offset / 2) * scale * 2, -1e100, 1e100);
  }
};

/// A numeric column gives one feature. A text column gives one for each category that training saw.
struct FeatureColumn {
  std::string name;
  bool is_text = false;
  std::vector<std::string> categories;
  double fill = 0;  ///< for a missing cell: the median, or the index of the commonest category
  std::vector<FeatureScale> features;
  NumberFormat format;
};

enum class Scaling : std::uint8_t {
  standard,  ///< mean 0 and variance 1
  unit_row,  ///< that over the square root of the feature count, so that a typical row has length 1
  calm_row,  ///< the same, but a feature of zeros and ones is scaled as if half were ones, so a rare one
             ///< stays small
  min_max,   ///< from 0 to 1
};

struct FeatureMap {
  std::vector<FeatureColumn> columns;
  bool has_header = true;
  CaseRule case_rule = CaseRule::ask;
  /// Angles wrap around, so a circuit must not see a feature beyond the range that it was trained on.
  bool clips = false;

  [[nodiscard]] std::size_t size() const;
  /// A column's name, or "name=category".
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<FeatureScale> scales() const;
};

FeatureMap fit_features(std::span<const Column> columns, const RowList& rows, Scaling scaling, bool clips);

struct FeatureMatrix {
  std::size_t width = 0;
  Vector values;  ///< row by row
  std::size_t filled_cells = 0;
  std::vector<bool> clipped;  ///< for each row
  std::size_t unseen_cells =
      0;  ///< of a category that training did not see, which sets none of the column's features

  [[nodiscard]] std::size_t rows() const { return values.size() / width; }
};

/// `columns` are in the map's order.
FeatureMatrix encode_features(const FeatureMap& map, std::span<const Column> columns,
                              std::span<const std::size_t> rows);

/// Clips one row of features if the map does. Returns whether that changed it.
bool hold_to_training_range(const FeatureMap& map, std::span<double> features);

}  // namespace qnag
