#pragma once

#include <optional>
#include <string_view>

namespace qnag {

/// Empty, NA, NaN, ? and what spreadsheets and databases write for the same.
bool is_missing(std::string_view cell);

/// A cell's value under each convention that can read it. "1,234" has two, and "1.5" only the first.
struct NumberReading {
  std::optional<double> with_point;  ///< 1,234.5
  std::optional<double> with_comma;  ///< 1.234,5

  [[nodiscard]] bool is_number() const { return with_point || with_comma; }
};

/// Allows groups of thousands, a currency sign, a per cent sign (which divides by 100) and a typeset minus.
NumberReading read_number(std::string_view cell);

}  // namespace qnag
