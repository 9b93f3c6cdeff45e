#include "qnag/table/identifiers.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <span>
#include <utility>

#include "qnag/base/text.h"

namespace qnag {
namespace {

bool matches(const std::string& name, const std::regex& pattern) {
  return name.size() < 100 && std::regex_match(name, pattern);
}

bool names_an_entity(const std::string& name) {
  static const std::regex entity(
      "(.*[ "
      "_.-])?(uu?id|guid|mrn|ssn|isbn|(patient|subject|participant|respondent|person|customer|client|user|"
      "member|student|employee|account|record|case|sample|specimen|order|invoice|ticket|transaction|serial|"
      "session|item|product|ref|reference)[ _.-]?(id|no\\.?|nr\\.?|num|number|key|#))|"
      "[ps]id|patient|subject|participant|respondent|person|customer|client|user|serial|ref",
      std::regex::icase);
  return has_index_name(name) || matches(name, entity);
}

// Whoever or whatever was measured several times.
bool names_a_subject(const std::string& name) {
  static const std::regex subject(
      ".*(nbr|name)|speaker|donor|animal|mouse|author|writer|volunteer|individual|subj|"
      "(patient|subject|participant|speaker|donor|animal)[ _.-]?(code|no\\.?|nr\\.?|num|number|id)",
      std::regex::icase);
  return matches(name, subject);
}

// A quantity, or anything with a unit in brackets.
bool names_a_measurement(const std::string& name) {
  static const std::regex quantity(
      ".*(price|cost|income|salary|wage|revenue|sales|amount|balance|budget|profit|population|area|distance|"
      "mileage|weight|height|length|width|depth|volume|temperature|pressure|speed|duration|energy|frequency|"
      "dose|score|altitude|elev|odometer|power|voltage|force|torque|level|value|total|number.of|cycles|"
      "seconds|minutes|hours).*|(.*[ "
      "_.-])?(age|mass|size|temp|sqft|km|miles|rpm|load|rate|count|votes|views)([ "
      "_.-].*)?|.+[(\\[].+[)\\]]",
      std::regex::icase);
  return matches(name, quantity);
}

struct Entry {
  double value;
  double label;
};

// The rows that have both, by rising value.
std::vector<Entry> entries_of(const Column& column, const Column& label) {
  std::vector<Entry> entries;
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    if (!std::isnan(column.values[row] + label.values[row]))
      entries.push_back({column.values[row], label.values[row]});
  }
  std::ranges::stable_sort(entries, {}, &Entry::value);
  return entries;
}

template <class Test>
std::size_t count_neighbours(std::span<const Entry> entries, const Test& test) {
  std::size_t count = 0;
  for (std::size_t i = 1; i < entries.size(); ++i) count += test(entries[i - 1], entries[i]) ? 1 : 0;
  return count;
}

// Whether the values could be uniform between their ends: the Kolmogorov-Smirnov test at about 0.1%.
bool is_evenly_spread(std::span<const Entry> entries) {
  const auto count = static_cast<double>(entries.size());
  const double span = entries.back().value - entries.front().value;
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const double share = (entries[i].value - entries.front().value) / span;
    if (std::abs(share - static_cast<double>(i) / (count - 1)) > 1.95 / std::sqrt(count)) return false;
  }
  return true;
}

// How many pairs of rows, out of these, would differ in their labels by chance.
double chance_changes(std::span<const Entry> entries, std::size_t pairs, const Column& label) {
  if (!label.is_text) return static_cast<double>(pairs);
  Vector shares(label.categories.size());
  for (const Entry& entry : entries)
    shares[static_cast<std::size_t>(entry.label)] += 1 / static_cast<double>(entries.size());
  return static_cast<double>(pairs) * (1 - dot(shares, shares));
}

// Whether each class has a range of its own, evenly filled and far from the next.
bool has_range_for_each_class(std::span<const Entry> entries) {
  for (std::span<const Entry> rest = entries; !rest.empty();) {
    const auto end =
        std::ranges::find_if(rest, [&](Entry entry) { return entry.label != rest.front().label; });
    const auto size = static_cast<std::size_t>(end - rest.begin());
    const double width = rest[size - 1].value - rest[0].value;
    const bool stands_apart = size == rest.size() || end->value - rest[size - 1].value > width;
    if (size < 10 || !stands_apart || !is_evenly_spread(rest.first(size))) return false;
    rest = rest.subspan(size);
  }
  return true;
}

// Numbers that were handed out down a file sorted by its label: they put the labels in order, and have none
// of the crowded middle and thin tails of a measurement.
bool follows_sorted_labels(std::span<const Entry> entries, const Column& label) {
  const std::size_t rises = count_neighbours(entries, [](Entry a, Entry b) { return a.label < b.label; });
  const std::size_t falls = count_neighbours(entries, [](Entry a, Entry b) { return a.label > b.label; });
  if (!label.is_text) return 50 * std::min(rises, falls) <= rises + falls && is_evenly_spread(entries);
  const bool is_in_blocks =
      5 * static_cast<double>(rises + falls + 1) <= chance_changes(entries, entries.size() - 1, label);
  return is_in_blocks && (is_evenly_spread(entries) || has_range_for_each_class(entries));
}

// Repeats that always agree, where chance would have had many differ, are several rows of one thing.
bool has_one_label_for_each(std::span<const Entry> entries, std::size_t repeats, const Column& label) {
  const auto disagree = [](Entry a, Entry b) { return a.value == b.value && a.label != b.label; };
  return chance_changes(entries, repeats, label) >= 10 && count_neighbours(entries, disagree) == 0;
}

std::size_t count_repeats(std::span<const Entry> entries) {
  return count_neighbours(entries, [](Entry a, Entry b) { return a.value == b.value; });
}

bool runs_down_the_file(const Column& column) {
  Vector values = column.values;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater<>());
}

}  // namespace

bool has_index_name(const std::string& name) {
  static const std::regex whole_name(
      R"(|#|id|idx|index|row|row ?(id|no|num|number|names?)|no\.?|nr\.?|s\.? ?no\.?|unnamed: \d+|.*[ _.-]id|id[ _.-].*)",
      std::regex::icase);
  const bool camel_case =
      name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) && name[name.size() - 3] >= 'a';
  return camel_case || matches(name, whole_name);
}

bool is_plain_index(const Column& column) {
  const std::size_t rows = column.values.size() - column.missing();
  if (rows < 3 || !column.is_whole()) return false;
  const Vector distinct = column.distinct_values();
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

Identifies what_it_identifies(const Column& column, const Survey& survey, const Column& label) {
  const bool is_named = names_an_entity(column.name);
  const bool is_quantity =
      !column.is_text && (column.format.is_date || (names_a_measurement(column.name) && !is_named));
  // An id such as 2020.0001 has a fraction, but so has an index of prices.
  if (is_quantity || (!column.is_whole() && fold_case(column.name) != "id")) return Identifies::nothing;
  if (is_plain_index(column)) return Identifies::rows;
  if (survey.distinct_values + survey.distinct_words < 20) return Identifies::nothing;

  std::vector<Entry> entries = entries_of(column, label);
  const std::size_t rows = entries.size();
  const std::size_t repeats = count_repeats(entries);
  const std::size_t distinct = rows - repeats;
  if (distinct < 20) return Identifies::nothing;
  const bool repeats_things = has_one_label_for_each(entries, repeats, label);
  const bool is_code = survey.is_numeric() && survey.long_numbers + survey.padded_numbers > 0;
  if (is_named || is_code) {
    if (10 * distinct >= 9 * rows) return Identifies::rows;
    if (repeats_things || (10 * distinct >= rows && (is_named || survey.long_numbers > 0)))
      return Identifies::groups;
  }
  if (column.is_text || (repeats > rows / 100 && !repeats_things)) return Identifies::nothing;

  // A measurement with this many neighbours one apart would have about half as many ties.
  const std::size_t steps_of_one =
      count_neighbours(entries, [](Entry a, Entry b) { return b.value - a.value == 1; });
  if (repeats == 0 && steps_of_one >= std::max<std::size_t>(20, rows / 10)) return Identifies::rows;

  if (!column.format.unit.empty() || !runs_down_the_file(column)) return Identifies::nothing;
  entries.erase(
      std::unique(entries.begin(), entries.end(), [](Entry a, Entry b) { return a.value == b.value; }),
      entries.end());
  // Close numbers that repeat, such as years, are measurements even if they settle the label.
  const bool is_sparse = entries.back().value - entries.front().value > 10 * static_cast<double>(distinct);
  if ((repeats_things && !is_sparse) || !follows_sorted_labels(entries, label)) return Identifies::nothing;
  return repeats_things ? Identifies::groups : Identifies::rows;
}

bool identifies_subjects(const Column& column, const Column& label) {
  const bool is_named = names_an_entity(column.name) || names_a_subject(column.name);
  if (!is_named || !column.is_whole() || column.format.is_date) return false;
  const std::vector<Entry> entries = entries_of(column, label);
  const std::size_t repeats = count_repeats(entries);
  const std::size_t distinct = entries.size() - repeats;
  if (distinct < std::max<std::size_t>(6, 2 * label.categories.size())) return false;
  const bool has_few_rows_each = distinct >= 20 && 10 * distinct >= entries.size();
  return has_one_label_for_each(entries, repeats, label) ||
         (has_few_rows_each && !fold_case(column.name).ends_with("name"));
}

}  // namespace qnag
