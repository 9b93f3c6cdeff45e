#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qnag/base/vectors.h"

namespace qnag {

enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// As --dates and a model's file spell them.
constexpr std::array<std::string_view, 3> kDateOrders = {"dmy", "mdy", "ymd"};

/// How a column's cells became numbers. A model keeps it, so that a new file's cells mean the same.
struct NumberFormat {
  bool is_date = false;  ///< the numbers are days since 1970-01-01 UTC
  std::optional<DateOrder> date_order;
  std::optional<char> decimal;
  std::string unit;  ///< such as "kg", "$" or "%"
  std::string gap;   ///< the column's own word for a missing cell, such as "not measured"
};

/// Numbers, or for text the index of each cell's category. NaN is a missing cell.
struct Column {
  std::string name;
  Vector values;
  bool is_text = false;
  std::vector<std::string> categories;  ///< sorted
  NumberFormat format;

  [[nodiscard]] std::size_t missing() const;

  /// In rising order.
  [[nodiscard]] Vector distinct_values() const;

  /// Whether each value that is not missing is a whole number.
  [[nodiscard]] bool is_whole() const;

  /// Renames category i to names[i], then sorts the names and merges equal ones.
  void rename_categories(const std::vector<std::string>& names);

  /// Merges the categories that have one key. The commonest spelling names each.
  void merge_categories(std::string (*key)(std::string_view));

  /// Replaces the index of category i by codes[i].
  void recode(const Vector& codes);

  /// How many rows have each category.
  [[nodiscard]] std::vector<std::size_t> category_counts() const;
};

/// What to do with words that differ only in case.
enum class CaseRule : std::uint8_t { ask, fold, keep };
CaseRule parse_case_rule(const std::string& name);

/// The same for words that differ only in case or in a final full stop.
std::string spelling_key(std::string_view word);

/// Merges or refuses categories that differ only in case. The commonest spelling names a merged one.
void apply_case_rule(Column& column, CaseRule rule, const std::string& source);

}  // namespace qnag
