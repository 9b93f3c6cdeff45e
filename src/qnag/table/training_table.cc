#include "qnag/table/training_table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <regex>
#include <set>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

Vector distinct_values(const Column& column) {
  Vector values = column.values;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

bool all_whole(const Vector& values) {
  return std::ranges::all_of(values,
                             [](double value) { return std::isnan(value) || value == std::floor(value); });
}

bool has_label_name(const std::string& name) {
  const std::string folded = fold_case(name);
  return folded == "label" || folded == "class" || folded == "target" || folded == "y";
}

bool has_index_name(const std::string& name) {
  static const std::regex whole_name(
      R"(|#|id|idx|index|row|row ?(id|no|num|number|names?)|no\.?|nr\.?|s\.? ?no\.?|unnamed: \d+|.*[ _.-]id|id[ _.-].*)",
      std::regex::icase);
  const bool camel_case =
      name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) && name[name.size() - 3] >= 'a';
  return camel_case || (name.size() < 100 && std::regex_match(name, whole_name));
}

// Whether a column only numbers or names the rows. In a sorted file that would give the label away.
bool identifies_rows(const Column& column) {
  const std::size_t rows = column.values.size() - column.missing();
  if (rows < 3 || (!column.is_text && !all_whole(column.values))) return false;
  const Vector distinct = distinct_values(column);
  const bool nearly_unique = 10 * distinct.size() >= 9 * rows;
  if (column.is_text) return nearly_unique && (rows >= 10 || has_index_name(column.name));
  if (has_index_name(column.name))
    return nearly_unique || (column.name.empty() && 4 * distinct.size() >= rows);
  // Under any name: a count of the rows, shuffled or with a few taken out.
  const double span = distinct.back() - distinct.front() + 1;
  const bool counts_up = std::ranges::is_sorted(column.values) && span <= 1.25 * static_cast<double>(rows);
  return rows >= 6 && distinct.size() == rows &&
         (counts_up || (span == static_cast<double>(rows) && distinct.front() <= 1));
}

std::size_t find_column(const CellTable& table, const std::string& name, std::string_view flag) {
  auto found = std::ranges::find(table.names, trim(name));
  const auto matches = [&](const std::string& other) { return fold_case(other) == fold_case(trim(name)); };
  if (found == table.names.end() && std::ranges::count_if(table.names, matches) == 1) {
    found = std::ranges::find_if(table.names, matches);
  }
  if (found != table.names.end()) return found - table.names.begin();
  reject("{}: {} names {}, but the columns are {}", table.source, flag, quote(name),
         quote_list(table.names, 40));
}

// A flag's value is one name, or several with commas between them.
std::set<std::size_t> find_columns(const CellTable& table, const std::vector<std::string>& lists,
                                   std::string_view flag) {
  std::set<std::size_t> indices;
  for (const std::string& list : lists) {
    const bool one_name = std::ranges::find(table.names, list) != table.names.end();
    for (const std::string_view name : one_name ? std::vector<std::string_view>{list} : split(list, ',')) {
      indices.insert(find_column(table, std::string(name), flag));
    }
  }
  return indices;
}

bool is_empty(const ColumnReader& reader, std::size_t index) {
  return reader.census(index).numbers + reader.census(index).words == 0;
}

std::size_t guess_label(ColumnReader& reader, const std::set<std::size_t>& dropped, bool regress) {
  const CellTable& table = reader.table();
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < table.names.size(); ++i) {
    if (!dropped.contains(i) && (!is_empty(reader, i) || has_label_name(table.names[i])))
      candidates.push_back(i);
  }
  if (candidates.empty()) reject("{}: no column is left to learn from", table.source);
  const std::size_t last = candidates.back();
  if (has_label_name(table.names[last]) || (!regress && !reader.census(last).is_numeric())) return last;

  std::multimap<int, std::string> ranked;
  for (const std::size_t i : candidates) {
    const std::size_t values = reader.take_text(i).categories.size();
    const bool fits = regress ? reader.census(i).is_numeric()
                              : values > 1 && values <= std::min<std::size_t>(
                                                            reader.census(i).is_numeric() ? 12 : kMostClasses,
                                                            table.lines.size() / 2);
    if (!fits && i != last && !has_label_name(table.names[i])) continue;
    const int rank = has_label_name(table.names[i])               ? 0
                     : !regress && !reader.census(i).is_numeric() ? 1
                     : i == last                                  ? 2
                                                                  : 3;
    ranked.emplace(rank, table.names[i]);
  }
  std::vector<std::string> likely;
  for (const auto& [rank, name] : ranked) likely.push_back(name);
  reject("{}: name the column to predict with --label; likely columns are {}", table.source,
         quote_list(likely, 6));
}

// Numbers as class names, in their own order: 1 and 1.0 are one class, and 10 comes after 2.
void number_the_classes(Column& label, const std::string& source) {
  const Vector classes = distinct_values(label);
  const std::size_t rows = label.values.size() - label.missing();
  const bool sparse = classes.size() > 20 && 5 * classes.size() > rows;
  if (classes.size() > kMostClasses || sparse ||
      (!all_whole(classes) && (classes.size() > 10 || 2 * classes.size() > rows))) {
    reject(
        "{}: column {} has {} different numbers, so it is continuous: predict it with --regress, or name "
        "another --label",
        source, quote(label.name), classes.size());
  }
  for (const double value : classes) label.categories.push_back(fmt::format("{}", value + 0.0));
  for (double& value : label.values) {
    if (!std::isnan(value))
      value = static_cast<double>(std::ranges::lower_bound(classes, value) - classes.begin());
  }
  label.is_text = true;
}

Column take_label(ColumnReader& reader, std::size_t index, bool as_text, const ColumnChoices& choices) {
  const std::string& source = reader.table().source;
  const ColumnReader::Census census = reader.census(index);
  if (is_empty(reader, index))
    reject("{}: no row has a label in column {}", source, quote(reader.table().names[index]));
  if (choices.regress) {
    if (!census.is_numeric())
      reject("{}: --regress needs numbers, but column {} holds text", source,
             quote(reader.table().names[index]));
    Column label = reader.take_numbers(index);
    if (distinct_values(label).size() < 2)
      reject("{}: column {} has one value, so there is nothing to learn", source, quote(label.name));
    return label;
  }
  // Among numbered classes, a word that keeps coming back is one more class and not a typo.
  const bool numbered =
      !as_text && census.is_numeric() && census.words < 3 * std::max<std::size_t>(census.distinct_words, 1);
  Column label = numbered ? reader.take_numbers(index) : reader.take_text(index);
  apply_case_rule(label, parse_case_rule(choices.case_rule), source);
  if (numbered) number_the_classes(label, source);
  const std::size_t classes = label.categories.size();
  if (classes < 2) {
    reject("{}: column {} has one class, {}; a classifier needs at least two", source, quote(label.name),
           quote(label.categories[0]));
  }
  if (classes > kMostClasses || (classes > 20 && 2 * classes > label.values.size())) {
    reject(
        "{}: column {} has {} classes in {} rows (the limit is {}, with two rows a class); name another "
        "--label",
        source, quote(label.name), classes, label.values.size(), kMostClasses);
  }
  return label;
}

void keep_labelled_rows(TrainingTable& table) {
  table.unlabelled_rows = table.label.missing();
  const auto keep = [&](Column& column) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < column.values.size(); ++row) {
      if (!std::isnan(table.label.values[row])) column.values[kept++] = column.values[row];
    }
    column.values.resize(kept);
  };
  std::ranges::for_each(table.features, keep);
  keep(table.label);
}

}  // namespace

TrainingTable choose_columns(ColumnReader reader, const ColumnChoices& choices) {
  const CellTable& cells = reader.table();
  if (cells.lines.empty()) reject("{}: the table has a header but no rows", cells.source);
  if (cells.names.size() < 2) {
    reject(
        "{}: the table has one column; it needs features and a label, with commas, semicolons or tabs "
        "between them",
        cells.source);
  }
  const std::set<std::size_t> dropped = find_columns(cells, choices.drop, "--drop");
  const std::set<std::size_t> kept = find_columns(cells, choices.keep, "--keep");
  const std::set<std::size_t> as_text = find_columns(cells, choices.text, "--text");
  const std::size_t label = choices.label.empty() ? guess_label(reader, dropped, choices.regress)
                                                  : find_column(cells, choices.label, "--label");
  if (dropped.contains(label))
    reject("{}: column {} is both the label and dropped", cells.source, quote(cells.names[label]));

  TrainingTable table{.label = take_label(reader, label, as_text.contains(label), choices),
                      .has_header = cells.has_header,
                      .case_rule = parse_case_rule(choices.case_rule)};
  std::optional<Column>
      counter;  // a numbering under an ordinary name is a feature after all, if it is the only one
  for (std::size_t i = 0; i < cells.names.size(); ++i) {
    if (i == label || dropped.contains(i)) continue;
    const std::string shown = cells.names[i].empty() ? fmt::format("column{}", i + 1) : cells.names[i];
    if (is_empty(reader, i)) {
      table.left_out.push_back({shown, "empty"});
      continue;
    }
    const ColumnReader::Census census = reader.census(i);
    const bool mixed_names = has_index_name(cells.names[i]) && census.words > 0;
    Column column = census.is_numeric() && !as_text.contains(i) && !mixed_names ? reader.take_numbers(i)
                                                                                : reader.take_text(i);
    if (!kept.contains(i) && identifies_rows(column)) {
      table.left_out.push_back({shown, column.is_text ? "names the rows" : "numbers the rows"});
      if (!column.is_text && !has_index_name(column.name)) counter = std::move(column);
      continue;
    }
    apply_case_rule(column, table.case_rule, cells.source);
    if (column.categories.size() > kMostCategories) {
      reject("{}: column {} has {} categories; the limit is {}, so leave it out with --drop", cells.source,
             quote(shown), column.categories.size(), kMostCategories);
    }
    column.name = shown;
    table.features.push_back(std::move(column));
  }
  if (table.features.empty() && counter) {
    std::erase_if(table.left_out, [&](const auto& entry) { return entry.column == counter->name; });
    table.features.push_back(std::move(*counter));
  }
  if (table.features.empty())
    reject("{}: no column is left to learn from beside the label {}", cells.source, quote(table.label.name));
  keep_labelled_rows(table);
  return table;
}

}  // namespace qnag
