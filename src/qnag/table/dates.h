#pragma once

#include <optional>
#include <string_view>

namespace qnag {

/// A date as days since 1970-01-01 UTC, under each order that can read it. "03/04/2022" has two values,
/// "03/04/22" three, and "2022-04-03" the same under each. A time alone is a share of the first day.
struct DateReading {
  std::optional<double> day_first;
  std::optional<double> month_first;
  std::optional<double> year_first;

  [[nodiscard]] bool is_date() const { return day_first || month_first || year_first; }
};

/// Takes ISO 8601, numbers with slashes, points or dashes, and English month names. A time and zone may
/// follow.
DateReading read_date(std::string_view cell);

}  // namespace qnag
