#include "qnag/table/features.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

FeatureScale choose_scale(double low, double high, double mean, double deviation, Scaling scaling) {
  const double spread = scaling == Scaling::min_max ? high - low : deviation;
  const double scale = high > low && std::isnormal(spread) ? 1 / spread : 0;  // a constant says nothing
  return {scaling == Scaling::min_max ? low : mean, scale, low, high};
}

double flag_deviation(double deviation, Scaling scaling) {
  return scaling == Scaling::calm_row ? 0.5 : deviation;
}

FeatureColumn fit_numbers(const Column& column, const RowList& rows, Scaling scaling) {
  Vector values;
  for (const std::size_t row : rows) {
    if (!std::isnan(column.values[row])) values.push_back(column.values[row]);
  }
  if (values.empty()) values.push_back(0);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  const double median = *middle;
  values.resize(rows.size(), median);
  const auto [low, high] = std::ranges::minmax(values);
  const bool is_flag = std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; });
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value / count;
  for (double& value : values) value = value / 2 - mean / 2;  // halved, so that it cannot overflow
  const double deviation = 2 * norm(scaled(std::move(values), 1 / std::sqrt(count)));
  return {.name = column.name,
          .fill = median,
          .features = {choose_scale(low, high, mean, is_flag ? flag_deviation(deviation, scaling) : deviation,
                                    scaling)},
          .format = column.format};
}

FeatureColumn fit_categories(const Column& column, const RowList& rows, Scaling scaling) {
  Vector counts(column.categories.size());
  double missing = 0;
  for (const std::size_t row : rows) {
    const double code = column.values[row];
    ++(std::isnan(code) ? missing : counts[static_cast<std::size_t>(code)]);
  }
  FeatureColumn fitted{.name = column.name, .is_text = true};
  if (counts.empty()) return fitted;
  const auto commonest = static_cast<std::size_t>(std::ranges::max_element(counts) - counts.begin());
  counts[commonest] += missing;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    if (i == commonest) fitted.fill = static_cast<double>(fitted.categories.size());
    const double share = counts[i] / static_cast<double>(rows.size());
    fitted.categories.push_back(column.categories[i]);
    fitted.features.push_back(choose_scale(share < 1 ? 0 : 1, 1, share,
                                           flag_deviation(std::sqrt(share * (1 - share)), scaling), scaling));
  }
  return fitted;
}

// For each of the column's categories, its index among the fitted ones, or -1.
Vector match_categories(const FeatureColumn& fitted, const Column& column, CaseRule rule) {
  std::map<std::string, std::size_t> exact;
  std::map<std::string, std::size_t> folded;
  std::multimap<std::string, std::string> by_value;
  for (std::size_t i = 0; i < fitted.categories.size(); ++i) {
    folded[spelling_key(fitted.categories[i])] = exact[fitted.categories[i]] = i;
    by_value.emplace(value_key(fitted.categories[i]), fitted.categories[i]);
  }
  Vector matches;
  for (const std::string& category : column.categories) {
    auto found = exact.find(category);
    if (found == exact.end() && by_value.count(value_key(category)) == 1)
      found = exact.find(by_value.find(value_key(category))->second);
    if (const auto alike = folded.find(spelling_key(category));
        found == exact.end() && alike != folded.end()) {
      if (rule == CaseRule::ask) {
        reject(
            "column {} holds {} where training saw {}; use --case fold if they are the same, or --case keep "
            "if not",
            quote(fitted.name), quote(category), quote(fitted.categories[alike->second]));
      }
      if (rule == CaseRule::fold) found = exact.find(fitted.categories[alike->second]);
    }
    matches.push_back(found == exact.end() ? -1 : static_cast<double>(found->second));
  }
  return matches;
}

void encode_row(const FeatureMap& map, std::span<const double> cells, std::span<double> out) {
  std::size_t at = 0;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const FeatureColumn& column = map.columns[c];
    for (std::size_t i = 0; i < column.features.size(); ++i) {
      out[at++] = column.features[i].of(
          column.is_text ? static_cast<double>(cells[c] == static_cast<double>(i)) : cells[c]);
    }
  }
}

}  // namespace

bool hold_to_training_range(const FeatureMap& map, std::span<double> features) {
  if (!map.clips) return false;
  bool clipped = false;
  auto value = features.begin();
  for (const FeatureColumn& column : map.columns) {
    for (const FeatureScale& feature : column.features) {
      const double held = std::clamp(*value, feature.of(feature.low), feature.of(feature.high));
      clipped = clipped || held != *value;
      *value++ = held;
    }
  }
  return clipped;
}

RowList all_rows(std::size_t count) {
  RowList rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::size_t FeatureMap::size() const {
  std::size_t count = 0;
  for (const FeatureColumn& column : columns) count += column.features.size();
  return count;
}

std::vector<std::string> FeatureMap::names() const {
  std::vector<std::string> all;
  for (const FeatureColumn& column : columns) {
    if (!column.is_text) all.push_back(column.name);
    for (const std::string& category : column.categories) all.push_back(column.name + "=" + category);
  }
  return all;
}

std::vector<FeatureScale> FeatureMap::scales() const {
  std::vector<FeatureScale> all;
  for (const FeatureColumn& column : columns)
    all.insert(all.end(), column.features.begin(), column.features.end());
  return all;
}

FeatureMap fit_features(std::span<const Column> columns, const RowList& rows, Scaling scaling, bool clips) {
  FeatureMap map{.case_rule = CaseRule::keep, .clips = clips};
  for (const Column& column : columns) {
    map.columns.push_back(column.is_text ? fit_categories(column, rows, scaling)
                                         : fit_numbers(column, rows, scaling));
  }
  const bool by_row = scaling == Scaling::unit_row || scaling == Scaling::calm_row;
  const double shrink = by_row ? 1 / std::sqrt(static_cast<double>(map.size())) : 1;
  for (FeatureColumn& column : map.columns) {
    for (FeatureScale& feature : column.features) feature.scale *= shrink;
  }
  return map;
}

FeatureMatrix encode_features(const FeatureMap& map, std::span<const Column> columns,
                              std::span<const std::size_t> rows) {
  FeatureMatrix matrix{.width = map.size()};
  require_memory(8.0 * static_cast<double>(rows.size() * matrix.width),
                 fmt::format("a table of {} rows and {} features", rows.size(), matrix.width));
  matrix.values.resize(rows.size() * matrix.width);
  std::vector<Vector> matches;
  for (std::size_t c = 0; c < columns.size(); ++c)
    matches.push_back(match_categories(map.columns[c], columns[c], map.case_rule));
  Vector cells(columns.size());
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      cells[c] = columns[c].values[rows[r]];
      if (std::isnan(cells[c])) {
        cells[c] = map.columns[c].fill;
        ++matrix.filled_cells;
      } else if (map.columns[c].is_text) {
        cells[c] = matches[c][static_cast<std::size_t>(cells[c])];
        matrix.unseen_cells += cells[c] < 0 ? 1 : 0;
      }
    }
    const std::span row = std::span(matrix.values).subspan(r * matrix.width, matrix.width);
    encode_row(map, cells, row);
    matrix.clipped.push_back(hold_to_training_range(map, row));
  }
  return matrix;
}

}  // namespace qnag
