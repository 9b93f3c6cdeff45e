#include "qnag/table/label.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

bool has_label_name(const std::string& name) {
  const std::string folded = fold_case(name);
  return folded == "label" || folded == "class" || folded == "target" || folded == "y";
}

void require_labels(const ColumnReader& reader, std::size_t index) {
  if (reader.survey(index).is_empty())
    reject("{}: no row has a label in column {}", reader.table().source, quote(reader.table().names[index]));
}

void refuse_continuous(const Column& numbers, const std::string& source) {
  const std::size_t classes = numbers.distinct_values().size();
  const std::size_t rows = numbers.values.size() - numbers.missing();
  const bool sparse = classes > 20 && 5 * classes > rows;
  if (classes > kMaxClasses || sparse || (!numbers.is_whole() && (classes > 10 || 2 * classes > rows))) {
    reject(
        "{}: column {} has {} different numbers, so it is continuous: predict it with --regress, or name "
        "another --label",
        source, quote(numbers.name), classes);
  }
}

// 1 and 1.0 are one class, as a column with a gap may be saved either way. 1.1 and 1.10 are two, as are 1 and
// 01.
std::string_view without_zero_fraction(std::string_view spelling, char mark) {
  const std::size_t last = spelling.find_last_not_of('0');
  return last != std::string_view::npos && spelling[last] == mark ? spelling.substr(0, last) : spelling;
}

// 10 comes after 2. The commonest spelling names a class.
Column read_numbered_classes(const ColumnReader& reader, std::size_t index, bool by_value_alone) {
  const Column numbers = reader.numbers(index);
  refuse_continuous(numbers, reader.table().source);
  Column label = reader.text(index, {});
  Vector value_of(label.categories.size());
  for (std::size_t row = 0; row < label.values.size(); ++row) {
    if (!std::isnan(label.values[row]))
      value_of[static_cast<std::size_t>(label.values[row])] = numbers.values[row];
  }
  const auto key_of = [&](std::size_t i) {
    return std::pair(value_of[i],
                     by_value_alone
                         ? std::string_view()
                         : without_zero_fraction(label.categories[i], numbers.format.decimal.value_or('.')));
  };
  const std::vector<std::size_t> counts = label.category_counts();
  std::map<std::pair<double, std::string_view>, std::size_t> commonest;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (std::isnan(value_of[i])) continue;
    std::size_t& best = commonest.try_emplace(key_of(i), i).first->second;
    if (counts[i] > counts[best]) best = i;
  }
  Vector codes(counts.size(), NAN);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (!std::isnan(value_of[i]))
      codes[i] = static_cast<double>(std::distance(commonest.begin(), commonest.find(key_of(i))));
  }
  std::vector<std::string> names;
  for (const auto& [key, best] : commonest)
    names.push_back(by_value_alone ? fmt::format("{}", key.first + 0.0) : label.categories[best]);
  label.recode(codes);
  label.categories = std::move(names);
  return label;
}

bool is_integer(const std::string& name) {
  std::int64_t value = 0;
  std::from_chars(name.data(), name.data() + name.size(), value);
  return std::to_string(value) == name;
}

}  // namespace

std::size_t guess_label(const ColumnReader& reader, const std::set<std::size_t>& excluded, bool regress) {
  const CellTable& table = reader.table();
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < table.names.size(); ++i) {
    if (!excluded.contains(i) && (!reader.survey(i).is_empty() || has_label_name(table.names[i])))
      candidates.push_back(i);
  }
  if (candidates.empty()) reject("{}: no column is left to learn from", table.source);
  const std::size_t last = candidates.back();
  if (has_label_name(table.names[last]) || (!regress && !reader.survey(last).is_measured())) return last;

  std::multimap<int, std::string> ranked;
  for (const std::size_t i : candidates) {
    const std::size_t values = reader.text(i).categories.size();
    const bool fits = regress ? reader.survey(i).is_numeric()
                              : values > 1 && values <= std::min<std::size_t>(
                                                            reader.survey(i).is_numeric() ? 12 : kMaxClasses,
                                                            table.lines.size() / 2);
    if (!fits && i != last && !has_label_name(table.names[i])) continue;
    const int rank = has_label_name(table.names[i])               ? 0
                     : !regress && !reader.survey(i).is_numeric() ? 1
                     : i == last                                  ? 2
                                                                  : 3;
    ranked.emplace(rank, table.names[i]);
  }
  std::vector<std::string> likely;
  for (const auto& [rank, name] : ranked) likely.push_back(name);
  reject("{}: name the column to predict with --label; likely columns are {}", table.source,
         quote_list(likely, 6));
}

Column read_target(const ColumnReader& reader, std::size_t index) {
  const CellTable& table = reader.table();
  require_labels(reader, index);
  if (!reader.survey(index).is_numeric())
    reject("{}: --regress needs numbers, but column {} holds text", table.source, quote(table.names[index]));
  Column label = reader.numbers(index);
  if (label.distinct_values().size() < 2)
    reject("{}: column {} has one value, so there is nothing to learn", table.source, quote(label.name));
  return label;
}

Column read_classes(const ColumnReader& reader, std::size_t index, const ClassRules& rules) {
  const std::string& source = reader.table().source;
  const Survey& survey = reader.survey(index);
  require_labels(reader, index);
  // Among numbered classes, a word that keeps coming back is one more class and not a typo.
  const std::size_t words = survey.words + survey.gaps;
  const bool numbered = !rules.as_text && survey.is_numeric() && words <= survey.values &&
                        words < 3 * std::max<std::size_t>(survey.distinct_words, 1);
  Column label = numbered           ? read_numbered_classes(reader, index, rules.is_literal)
                 : rules.is_literal ? reader.text(index, {})
                                    : reader.text(index);
  if (!numbered) apply_case_rule(label, rules.case_rule, source);
  const std::size_t classes = label.categories.size();
  if (classes < 2) {
    reject("{}: column {} has one class, {}; a classifier needs at least two", source, quote(label.name),
           quote(label.categories[0]));
  }
  if (classes > kMaxClasses || (classes > 20 && 2 * classes > label.values.size())) {
    reject(
        "{}: column {} has {} classes in {} rows (the limit is {}, with two rows a class); name another "
        "--label",
        source, quote(label.name), classes, label.values.size(), kMaxClasses);
  }
  return label;
}

ClassType type_of_classes(const std::vector<std::string>& classes) {
  if (std::ranges::all_of(classes, is_integer)) return ClassType::integer;
  std::set<double> truths;
  std::set<double> numbers;
  for (const std::string& name : classes) {
    if (const auto truth = read_boolean(name)) truths.insert(*truth);
    const auto number = parse_number(name);
    if (number && fmt::format("{}", *number) == without_zero_fraction(name, '.')) numbers.insert(*number);
  }
  return truths.size() == classes.size()    ? ClassType::boolean
         : numbers.size() == classes.size() ? ClassType::real
                                            : ClassType::text;
}

}  // namespace qnag
