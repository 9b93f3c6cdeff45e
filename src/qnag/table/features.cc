#include "qnag/table/features.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

FeatureScale choose_scale(double low, double high, double mean, double deviation, Scaling scaling) {
  const double spread = scaling == Scaling::min_max ? high - low : deviation;
  const double scale = high > low && std::isnormal(spread) ? 1 / spread : 0;  // a constant says nothing
  return {scaling == Scaling::min_max ? low : mean, scale, low, high};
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
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value / count;
  for (double& value : values) value = value / 2 - mean / 2;  // halved, so that it cannot overflow
  const double deviation = 2 * norm(scaled(std::move(values), 1 / std::sqrt(count)));
  return {
      .name = column.name, .fill = median, .features = {choose_scale(low, high, mean, deviation, scaling)}};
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
    fitted.features.push_back(
        choose_scale(share < 1 ? 0 : 1, 1, share, std::sqrt(share * (1 - share)), scaling));
  }
  return fitted;
}

// For each of the column's categories, its index among the fitted ones, or -1.
Vector match_categories(const FeatureColumn& fitted, const Column& column, CaseRule rule) {
  std::map<std::string, std::size_t> exact;
  std::map<std::string, std::size_t> folded;
  for (std::size_t i = 0; i < fitted.categories.size(); ++i)
    folded[spelling_key(fitted.categories[i])] = exact[fitted.categories[i]] = i;
  Vector matches;
  for (const std::string& category : column.categories) {
    auto found = exact.find(category);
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

// The name itself, or else the one column that differs from it only in case, spaces and underscores.
std::size_t find_name(const std::vector<std::string>& names, const std::string& wanted,
                      const FeatureMap& map) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == wanted || (names[i].empty() && fmt::format("column{}", i + 1) == wanted)) return i;
  }
  const auto loosely = [](const std::string& name) {
    std::string key = fold_case(name);
    std::erase_if(key, [](char c) { return c == ' ' || c == '_'; });
    return key;
  };
  const bool unique = std::ranges::count(names, loosely(wanted), loosely) == 1 &&
                      std::ranges::count(map.columns, loosely(wanted), [&](const FeatureColumn& column) {
                        return loosely(column.name);
                      }) == 1;
  return unique ? std::ranges::find(names, loosely(wanted), loosely) - names.begin() : names.size();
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

FeatureMap fit_features(std::span<const Column> columns, const RowList& rows, Scaling scaling, bool clips) {
  FeatureMap map{.case_rule = CaseRule::keep, .clips = clips};
  for (const Column& column : columns) {
    map.columns.push_back(column.is_text ? fit_categories(column, rows, scaling)
                                         : fit_numbers(column, rows, scaling));
  }
  const double shrink = scaling == Scaling::unit_row ? 1 / std::sqrt(static_cast<double>(map.size())) : 1;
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

std::vector<Column> take_matching_columns(const FeatureMap& map, ColumnReader reader) {
  const CellTable& table = reader.table();
  const bool by_position = !table.has_header && !map.has_header && table.names.size() == map.columns.size();
  std::vector<Column> columns;
  std::vector<std::string> absent;
  for (const FeatureColumn& wanted : map.columns) {
    const std::size_t index = by_position ? columns.size() : find_name(table.names, wanted.name, map);
    if (index == table.names.size()) {
      absent.push_back(wanted.name);
    } else if (absent.empty()) {
      columns.push_back(wanted.is_text ? reader.take_text(index) : reader.take_numbers(index));
    }
  }
  if (!absent.empty()) {
    reject("{}: the model needs the {} {}, but {}", table.source, absent.size() == 1 ? "column" : "columns",
           quote_list(absent),
           table.has_header ? "the table has " + quote_list(table.names)
                            : "the table has no header row to name them");
  }
  return columns;
}

}  // namespace qnag
