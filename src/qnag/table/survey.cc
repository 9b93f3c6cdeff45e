#include "qnag/table/survey.h"

#include <algorithm>
#include <set>

#include "qnag/base/text.h"
#include "qnag/table/dates.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

constexpr std::size_t kMaxDistinct = 100;
constexpr std::size_t kMaxExactDigits = 15;

// `read(cell, survey)` says whether each convention can read the cell, and may add to the survey.
template <class Read>
Survey count_cells(const Cells& cells, Survey survey, const Read& read) {
  std::set<std::string_view> values;
  std::set<std::string_view> words;
  cells.for_each([&](std::size_t, std::string_view cell) {
    if (is_missing(cell)) return;
    const auto [first, second] = read(cell, survey);
    if (first || second) {
      ++survey.values;
      if (values.size() < kMaxDistinct) values.insert(cell);
      if (first != second) ++(first ? survey.conventions.only_first : survey.conventions.only_second);
    } else if (may_mark_gap(cell)) {
      ++survey.gaps;
    } else {
      ++survey.words;
      if (words.size() < kMaxDistinct) words.insert(cell);
    }
  });
  survey.distinct_values = values.size();
  survey.distinct_words = words.size();
  if (!words.empty()) survey.middle_word = *std::next(words.begin(), std::ssize(words) / 2);
  return survey;
}

Survey as_numbers(const Cells& cells, std::string_view unit) {
  return count_cells(cells, {.unit = std::string(unit)}, [&](std::string_view cell, Survey& survey) {
    const NumberReading reading = read_number(without_unit(cell, unit));
    if (reading.is_number() && survey.sign.empty()) survey.sign = reading.sign;
    const bool is_long = cell.size() > kMaxExactDigits;
    const bool is_padded = cell.size() > 1 && cell.front() == '0';
    if ((is_long || is_padded) && std::ranges::all_of(cell, is_digit))
      ++(is_long ? survey.long_numbers : survey.padded_numbers);
    return std::pair(reading.with_point.has_value(), reading.with_comma.has_value());
  });
}

Survey as_dates(const Cells& cells) {
  return count_cells(cells, {.is_date = true}, [](std::string_view cell, const Survey& survey) {
    const bool is_hopeless = survey.words > 10'000 && survey.values == 0;
    const DateReading reading = is_hopeless ? DateReading() : read_date(cell);
    const bool is_year_first = reading.year_first && !reading.day_first && !reading.month_first;
    return std::pair(reading.day_first || is_year_first, reading.month_first || is_year_first);
  });
}

}  // namespace

bool Survey::has_many_values() const {
  return distinct_values > 12 || (distinct_values >= 3 && 2 * distinct_values > values);
}

bool Survey::is_measured() const {
  if (values == 0) return false;
  // Codes such as the season 2011-12 can pass for dates, but not nearly all of them.
  if (is_date) return 10 * words <= values || !gap_word().empty();
  if (values >= words + gaps) return true;
  return has_many_values() &&
         (values >= words || distinct_words == 1 || (distinct_words <= 3 && distinct_values > 20));
}

std::string Survey::gap_word() const {
  const bool is_gap = has_many_values() && distinct_words == 1 && words > values &&
                      std::ranges::none_of(middle_word, is_digit);
  return is_gap ? middle_word : "";
}

Survey survey_cells(const Cells& cells) {
  Survey plain = as_numbers(cells, "");
  if (plain.is_measured() || plain.words == 0) return plain;
  if (Survey dates = as_dates(cells); dates.is_measured()) return dates;
  // A few values such as "1 star" and "2 star" may as well be categories.
  const std::string_view unit = unit_of(plain.middle_word);
  if (plain.distinct_words < 8 || unit.empty()) return plain;
  Survey measured = as_numbers(cells, unit);
  return measured.is_measured() ? measured : plain;
}

std::string_view without_unit(std::string_view cell, std::string_view unit) {
  return !unit.empty() && cell.ends_with(unit) ? trim(cell.substr(0, cell.size() - unit.size())) : cell;
}

}  // namespace qnag
