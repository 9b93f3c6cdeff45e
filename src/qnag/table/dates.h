#pragma once

#include <optional>
#include <string_view>

namespace qnag {

/// A date as days since 1970-01-01 UTC, under each order that can read it. "03/04/2022" has two values, and
/// "2022-04-03" the same one twice.
struct DateReading {
  std::optional<double> day_first;
  std::optional<double> month_first;

  [[nodiscard]] bool is_date() const { return day_first || month_first; }
};

/// Takes ISO 8601, numbers with slashes, points or dashes, and English month names. A time and zone may
/// follow.
DateReading read_date(std::string_view cell);

}  // namespace qnag
