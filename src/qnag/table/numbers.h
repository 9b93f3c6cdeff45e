#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace qnag {

/// Empty, NA, NaN, ? and what spreadsheets and databases write for the same.
bool is_missing(std::string_view cell);

/// A dash, "unknown" and the like: a missing cell among numbers, but a category among words.
bool may_mark_gap(std::string_view cell);

/// A cell's value under each convention that can read it. "1,234" has two, and "1.5" only the first.
struct NumberReading {
  std::optional<double> with_point;  ///< 1,234.5
  std::optional<double> with_comma;  ///< 1.234,5
  std::string_view sign;             ///< of a currency, or "%"

  [[nodiscard]] bool is_number() const { return with_point || with_comma; }
};

/// Allows groups of thousands, a currency sign, a per cent sign (which divides by 100) and a typeset minus.
NumberReading read_number(std::string_view cell);

/// What follows the number in a cell such as "38.9 mm". Empty if the cell is not of that shape.
std::string_view unit_of(std::string_view cell);

/// A spelling of true or false, as 1 or 0.
std::optional<double> read_boolean(std::string_view cell);

/// The same for the spellings that programs give one value, such as 1 and 1.0, True and TRUE, or an accent
/// apart from its letter. It compares digits, so numbers of any length stay apart.
std::string value_key(std::string_view cell);

}  // namespace qnag
