#include "qnag/table/column_reader.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/table/dates.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

constexpr std::string_view kRemedies = "correct it, leave it empty, or use --text or --drop";

CellTable cells_of(const Column& text, const std::string& source) {
  CellTable table{.source = source, .names = {text.name}, .columns = {Cells()}};
  for (const double code : text.values) {
    // A cell cannot hold a NUL.
    table.columns[0].push_back(std::isnan(code) ? ""
                                                : text.categories[static_cast<std::size_t>(code)].c_str());
    table.lines.push_back(static_cast<std::uint32_t>(table.lines.size() + 1));
  }
  return table;
}

bool is_gap(std::string_view cell, const NumberFormat& format) {
  return is_missing(cell) || (!is_digit(cell.back()) && (cell == format.gap || may_mark_gap(cell)));
}

// Short codes in capitals, one of them plainly of NA's own kind.
bool are_region_codes(const std::vector<std::string>& words) {
  const auto is_code = [](const std::string& word) {
    return word.size() >= 2 && word.size() <= 5 &&
           std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; });
  };
  const auto is_region = [](const std::string& word) {
    if (word.size() > 2) return word == "EMEA" || word == "APAC" || word == "LATAM" || word == "EUR";
    return word != "NA" && word != "NO" && word != "OK" && word != "ON" && word != "UP";
  };
  const auto codes = static_cast<std::size_t>(std::ranges::count_if(words, is_code));
  return 4 * codes >= 3 * words.size() && std::ranges::any_of(words, [&](const std::string& word) {
           return is_code(word) && is_region(word);
         });
}

}  // namespace

ColumnReader::ColumnReader(CellTable table, const CellChoices& choices)
    : table_(std::move(table)), surveys_(table_.columns.size()) {
  if (!choices.decimal.empty() && choices.decimal != "." && choices.decimal != ",")
    reject("--decimal is {}, but must be . or ,", quote(choices.decimal));
  const auto* const order = std::ranges::find(kDateOrders, choices.dates);
  if (!choices.dates.empty() && order == kDateOrders.end())
    reject("--dates is {}, but must be dmy, mdy or ymd", quote(choices.dates));
  if (!choices.decimal.empty()) decimal_ = choices.decimal.front();
  if (!choices.dates.empty()) date_order_ = static_cast<DateOrder>(order - kDateOrders.begin());
  parallel_for_if(table_.lines.size() > 10'000, surveys_.size(),
                  [&](std::size_t index, int) { surveys_[index] = survey_cells(table_.columns[index]); });
}

ColumnReader::ColumnReader(const Column& text, const std::string& source)
    : ColumnReader(cells_of(text, source), {}) {}

std::string ColumnReader::place(std::size_t index, std::size_t row, std::string_view cell) const {
  return fmt::format("{}:{}: {} in column {}", table_.source, table_.lines[row], quote(cell),
                     quote(table_.names[index]));
}

// The column's own cells decide between the conventions, and failing that the file's.
Conventions ColumnReader::evidence(std::size_t index, bool dates) const {
  Conventions found = surveys_[index].is_date == dates ? surveys_[index].conventions : Conventions();
  if (found.only_first != found.only_second) return found;
  for (const Survey& survey : surveys_) {
    if (!survey.is_measured() || survey.is_date != dates) continue;
    found.only_first += survey.conventions.only_first;
    found.only_second += survey.conventions.only_second;
  }
  return found;
}

Column ColumnReader::numbers(std::size_t index) const {
  const Survey& survey = surveys_[index];
  const NumberFormat format{.is_date = survey.is_date, .unit = survey.unit, .gap = survey.gap_word()};
  return format.is_date ? read_dates(index, format) : read_numbers(index, format, false);
}

Column ColumnReader::numbers(std::size_t index, const NumberFormat& trained) const {
  if (trained.is_date) return read_dates(index, trained);
  NumberFormat format = trained;
  if (format.unit.empty()) format.unit = surveys_[index].unit;
  return read_numbers(index, format, true);
}

Column ColumnReader::read_numbers(std::size_t index, NumberFormat format, bool is_trained) const {
  if (const auto [points, commas] = evidence(index, false); decimal_ || points != commas)
    format.decimal = decimal_.value_or(points > commas ? '.' : ',');
  const std::optional<char> mark = format.decimal;
  const bool unit_is_sign = !format.unit.empty() && read_number("1" + format.unit).sign == format.unit;
  const std::string_view word_unit = unit_is_sign ? std::string_view() : format.unit;
  const std::string_view sign = unit_is_sign ? format.unit : surveys_[index].sign;
  const auto refuse_unit = [&](std::size_t row, std::string_view cell, std::string_view found,
                               std::string_view unit) {
    reject(
        "{} is in {}, but {} {}; convert it, or spell it the same", place(index, row, cell), quote(found),
        is_trained && !format.unit.empty() ? "the model was trained on" : "the column's other cells are in",
        quote(unit));
  };

  Vector values(table_.lines.size(), NAN);
  bool has_bare_number = false;
  table_.columns[index].for_each([&](std::size_t row, std::string_view cell) {
    if (is_gap(cell, format)) return;
    const NumberReading reading = read_number(without_unit(cell, word_unit));
    if (!reading.is_number()) {
      // A data frame's booleans are trained on as numbers, and saved as words.
      if (const auto truth = read_boolean(cell); truth && is_trained) return void(values[row] = *truth);
      if (!format.unit.empty() && !unit_of(cell).empty()) refuse_unit(row, cell, unit_of(cell), format.unit);
      reject("{} is not a finite number, but {}", place(index, row, cell),
             is_trained ? "the model was trained on plain numbers there; correct it, or leave it empty"
                        : fmt::format("the column's other cells are; {}", kRemedies));
    }
    // A sign may stand beside a word, as in "$5 /kg", but not in its place.
    if (!reading.sign.empty() && !cell.ends_with(word_unit)) refuse_unit(row, cell, reading.sign, word_unit);
    if (!reading.sign.empty() && reading.sign != sign) refuse_unit(row, cell, reading.sign, sign);
    if (!mark && reading.with_point && reading.with_comma && *reading.with_point != *reading.with_comma) {
      // A file of commas or tabs is taken to use points.
      if (table_.delimiter == ';' || cell.find(',') != std::string_view::npos) {
        reject("{} could be {} or {}; say which with --decimal . or --decimal ,", place(index, row, cell),
               *reading.with_point, *reading.with_comma);
      }
      format.decimal = '.';
    }
    const std::optional<double> value = mark == ',' ? reading.with_comma : reading.with_point;
    if (!value)
      reject("{} has another decimal mark than the column's '{}'", place(index, row, cell),
             mark.value_or('.'));
    const bool is_bare = reading.sign.empty() && *value != 0;
    if (is_bare && format.unit == "%") {
      reject("{} could be {}% or {}%, since the model was trained on per cent; write it with its % sign",
             place(index, row, cell), *value, 100 * *value);
    }
    has_bare_number = has_bare_number || is_bare;
    values[row] = *value;
  });
  if (format.unit.empty() && !(sign == "%" && has_bare_number)) format.unit = sign;
  return {.name = table_.names[index], .values = std::move(values), .format = std::move(format)};
}

// Nearly any 31/12/22 can be read year first too. That is in question only if it alone reads every cell, or
// puts them in a far shorter span.
bool ColumnReader::may_be_year_first(std::size_t index, bool month_first) const {
  bool reads_all = true;
  bool usual_reads_all = true;
  std::array<std::pair<double, double>, 2> spans;
  spans.fill({HUGE_VAL, -HUGE_VAL});
  table_.columns[index].for_each([&](std::size_t, std::string_view cell) {
    const DateReading reading = reads_all ? read_date(cell) : DateReading();
    if (!reading.is_date()) return;
    const std::array days = {reading.year_first, month_first ? reading.month_first : reading.day_first};
    reads_all = days[0].has_value();
    usual_reads_all = usual_reads_all && days[1];
    for (std::size_t k = 0; k < days.size(); ++k) {
      if (days[k]) spans[k] = {std::min(spans[k].first, *days[k]), std::max(spans[k].second, *days[k])};
    }
  });
  return reads_all &&
         (!usual_reads_all || 2 * (spans[0].second - spans[0].first) < spans[1].second - spans[1].first);
}

Column ColumnReader::read_dates(std::size_t index, NumberFormat format) const {
  if (date_order_) format.date_order = date_order_;
  if (!format.date_order) {
    const auto [days, months] = evidence(index, true);
    if (may_be_year_first(index, months > days)) {
      reject(
          "{}: the dates in column {} are ambiguous, as the year may come first; say which with --dates ymd, "
          "dmy or mdy",
          table_.source, quote(table_.names[index]));
    }
    if (days != months) format.date_order = days > months ? DateOrder::day_first : DateOrder::month_first;
  }
  Vector values(table_.lines.size(), NAN);
  table_.columns[index].for_each([&](std::size_t row, std::string_view cell) {
    if (is_gap(cell, format)) return;
    const DateReading reading = read_date(cell);
    if (!reading.is_date())
      reject("{} is not a date, but the column holds dates; correct it, or leave it empty",
             place(index, row, cell));
    if (!format.date_order && reading.day_first != reading.month_first) {
      reject(
          "{} is ambiguous: the column does not show whether the day or the month comes first; say which "
          "with "
          "--dates dmy or --dates mdy",
          place(index, row, cell));
    }
    const auto order = static_cast<int>(format.date_order.value_or(DateOrder::day_first));
    const std::optional<double> days =
        std::array{reading.day_first, reading.month_first, reading.year_first}[order];
    if (!days) {
      reject(
          "{} is not a date with the {} first, as the column's are; correct it, or give the file's order "
          "with --dates",
          place(index, row, cell), std::array{"day", "month", "year"}[order]);
    }
    values[row] = *days;
  });
  return {.name = table_.names[index], .values = std::move(values), .format = std::move(format)};
}

Column ColumnReader::text(std::size_t index) const {
  Column column = text(index, {"NA"});
  const bool has_na = std::ranges::binary_search(column.categories, "NA");
  if (has_na && !are_region_codes(column.categories)) column = text(index, {});
  column.merge_categories(composed);
  return column;
}

Column ColumnReader::text(std::size_t index, const std::vector<std::string>& known) const {
  Column column{.name = table_.names[index], .values = Vector(table_.lines.size(), NAN), .is_text = true};
  std::unordered_map<std::string_view, std::size_t> codes;
  std::vector<std::string> names;
  table_.columns[index].for_each([&](std::size_t row, std::string_view cell) {
    if (is_missing(cell) && !std::binary_search(known.begin(), known.end(), cell)) return;
    const auto [entry, added] = codes.try_emplace(cell, names.size());
    if (added) names.emplace_back(cell);
    column.values[row] = static_cast<double>(entry->second);
  });
  column.rename_categories(names);
  return column;
}

}  // namespace qnag
