#include "qnag/table/column.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

std::string_view without_unit(std::string_view cell, std::string_view unit) {
  return !unit.empty() && cell.ends_with(unit) ? trim(cell.substr(0, cell.size() - unit.size())) : cell;
}

// Renames category i to names[i], then sorts the names and merges equal ones.
void rename_categories(Column& column, const std::vector<std::string>& names) {
  std::vector<std::string> sorted = names;
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  Vector codes;
  for (const std::string& name : names)
    codes.push_back(static_cast<double>(std::ranges::lower_bound(sorted, name) - sorted.begin()));
  for (double& value : column.values)
    value = std::isnan(value) ? value : codes[static_cast<std::size_t>(value)];
  column.categories = std::move(sorted);
}

}  // namespace

std::size_t Column::missing() const {
  return std::ranges::count_if(values, [](double value) { return std::isnan(value); });
}

CaseRule parse_case_rule(const std::string& name) {
  if (name.empty()) return CaseRule::ask;
  if (name != "fold" && name != "keep") reject("--case is {}, but must be fold or keep", quote(name));
  return name == "fold" ? CaseRule::fold : CaseRule::keep;
}

ColumnReader::ColumnReader(CellTable table, const std::string& decimal)
    : table_(std::move(table)), surveys_(table_.columns.size()) {
  if (!decimal.empty() && decimal != "." && decimal != ",")
    reject("--decimal is {}, but must be . or ,", quote(decimal));
  if (!decimal.empty()) decimal_ = decimal.front();
  parallel_for_if(table_.lines.size() > 10'000, surveys_.size(),
                  [&](std::size_t index, int) { surveys_[index] = survey(table_.columns[index]); });
}

ColumnReader::Survey ColumnReader::survey(const Cells& cells) {
  const auto with_unit = [&](std::string_view unit) {
    Survey survey{.unit = std::string(unit)};
    std::set<std::string_view> words;
    cells.for_each([&](std::size_t, std::string_view cell) {
      if (is_missing(cell)) return;
      const NumberReading reading = read_number(without_unit(cell, unit));
      ++(reading.is_number() ? survey.census.numbers : survey.census.words);
      if (!reading.is_number() && words.size() < 100) words.insert(cell);
      if (reading.with_point && !reading.with_comma) ++survey.only_point;
      if (reading.with_comma && !reading.with_point) ++survey.only_comma;
    });
    survey.census.distinct_words = words.size();
    return std::pair(survey, words);
  };
  const auto [plain, words] = with_unit("");
  // A few values such as "1 star" and "2 star" may as well be categories.
  if (plain.census.is_numeric() || words.size() < 8) return plain;
  const std::string_view word = *std::next(words.begin(), std::ssize(words) / 2);
  const std::size_t last_digit = word.find_last_of("0123456789");
  if (last_digit >= word.size() - 1) return plain;
  const Survey measured = with_unit(trim(word.substr(last_digit + 1))).first;
  return measured.census.is_numeric() ? measured : plain;
}

// The column's own cells decide, and failing that the file's. A file of commas or tabs is otherwise taken to
// use points.
std::optional<char> ColumnReader::decimal_mark(std::size_t index) const {
  if (decimal_) return decimal_;
  std::size_t points = surveys_[index].only_point;
  std::size_t commas = surveys_[index].only_comma;
  if (points == commas) {
    for (const Survey& survey : surveys_) {
      points += survey.census.is_numeric() ? survey.only_point : 0;
      commas += survey.census.is_numeric() ? survey.only_comma : 0;
    }
  }
  if (points == commas) return std::nullopt;
  return points > commas ? '.' : ',';
}

Column ColumnReader::take_numbers(std::size_t index) {
  Column column{.name = table_.names[index], .values = Vector(table_.lines.size(), NAN)};
  const std::optional<char> mark = decimal_mark(index);
  std::exchange(table_.columns[index], {}).for_each([&](std::size_t row, std::string_view cell) {
    if (is_missing(cell)) return;
    const auto [with_point, with_comma] = read_number(without_unit(cell, surveys_[index].unit));
    const auto place = [&] {
      return fmt::format("{}:{}: {} in column {}", table_.source, table_.lines[row], quote(cell),
                         quote(column.name));
    };
    const bool plain_point = table_.delimiter != ';' && cell.find(',') == std::string_view::npos;
    if (!mark && with_point && with_comma && *with_point != *with_comma && !plain_point) {
      reject("{} could be {} or {}; say which with --decimal . or --decimal ,", place(), *with_point,
             *with_comma);
    }
    const std::optional<double> value = mark == ',' ? with_comma : with_point;
    if (!value && (with_point || with_comma))
      reject("{} has another decimal mark than the column's '{}'", place(), mark.value_or('.'));
    if (!value) {
      reject(
          "{} is not a finite number, but the column's other cells are; correct it, leave it empty, or use "
          "--text or --drop",
          place());
    }
    column.values[row] = *value;
  });
  return column;
}

Column ColumnReader::take_text(std::size_t index) {
  Column column{.name = table_.names[index], .values = Vector(table_.lines.size(), NAN), .is_text = true};
  const Cells cells = std::exchange(table_.columns[index], {});
  std::unordered_map<std::string_view, std::size_t> codes;
  std::vector<std::string> names;
  cells.for_each([&](std::size_t row, std::string_view cell) {
    if (is_missing(cell)) return;
    const auto [entry, added] = codes.try_emplace(cell, names.size());
    if (added) names.emplace_back(cell);
    column.values[row] = static_cast<double>(entry->second);
  });
  rename_categories(column, names);
  return column;
}

std::string spelling_key(std::string_view word) {
  return fold_case(word.size() > 1 && word.ends_with('.') ? word.substr(0, word.size() - 1) : word);
}

void apply_case_rule(Column& column, CaseRule rule, const std::string& source) {
  if (!column.is_text || rule == CaseRule::keep) return;
  std::vector<std::size_t> counts(column.categories.size());
  for (const double value : column.values) {
    if (!std::isnan(value)) ++counts[static_cast<std::size_t>(value)];
  }
  std::map<std::string, std::size_t> commonest;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto [entry, added] = commonest.try_emplace(spelling_key(column.categories[i]), i);
    if (!added && rule == CaseRule::ask) {
      reject(
          "{}: column {} holds {} and {}, which differ only in case or a full stop; use --case fold if they "
          "are the same, "
          "or --case keep if not",
          source, quote(column.name), quote(column.categories[entry->second]), quote(column.categories[i]));
    }
    if (counts[i] > counts[entry->second]) entry->second = i;
  }
  std::vector<std::string> names;
  for (const std::string& name : column.categories)
    names.push_back(column.categories[commonest[spelling_key(name)]]);
  rename_categories(column, names);
}

}  // namespace qnag
