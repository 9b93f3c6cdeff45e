#include "qnag/table/training_table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/table/identifiers.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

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

class ColumnChooser {
 public:
  ColumnChooser(ColumnReader reader, const ColumnChoices& choices)
      : reader_(std::move(reader)),
        cells_(reader_.table()),
        choices_(choices),
        excluded_(find_columns(cells_, choices.drop, "--drop")),
        kept_(find_columns(cells_, choices.keep, "--keep")),
        as_text_(find_columns(cells_, choices.text, "--text")) {
    table_.has_header = cells_.has_header;
    table_.case_rule = choices.case_rule;
  }

  TrainingTable choose() {
    const std::optional<std::size_t> group = set_aside(choices_.group, "--group");
    const std::optional<std::size_t> weight = set_aside(choices_.weight, "--weight");
    const std::size_t label = read_label();
    if (group) read_groups(*group);
    if (weight) read_weights(*weight);
    for (std::size_t i = 0; i < cells_.names.size(); ++i) {
      const bool is_wanted_too = kept_.contains(i) && (i == group || i == weight);
      if (i != label && (!excluded_.contains(i) || is_wanted_too)) add_feature(i);
      reader_.release(i);
    }
    if (table_.features.empty() && counter_) {
      std::erase_if(table_.left_out, [&](const auto& entry) { return entry.column == counter_->name; });
      if (choices_.group.empty() && table_.group_column == counter_->name) table_.groups.clear();
      table_.features.push_back(std::move(*counter_));
    }
    if (table_.features.empty())
      reject("{}: no column is left to learn from beside the label {}", cells_.source,
             quote(table_.label.name));
    keep_usable_rows(table_);
    return std::move(table_);
  }

 private:
  std::optional<std::size_t> set_aside(const std::string& name, std::string_view flag) {
    if (name.empty()) return std::nullopt;
    const std::size_t index = find_column(cells_, name, flag);
    if (!choices_.label.empty() && index == find_column(cells_, choices_.label, "--label"))
      reject("{}: column {} is both the label and {}", cells_.source, quote(cells_.names[index]), flag);
    excluded_.insert(index);
    return index;
  }

  std::size_t read_label() {
    const std::size_t index = choices_.label.empty() ? guess_label(reader_, excluded_, choices_.regress)
                                                     : find_column(cells_, choices_.label, "--label");
    if (excluded_.contains(index))
      reject("{}: column {} is both the label and dropped", cells_.source, quote(cells_.names[index]));
    if (choices_.regress) {
      table_.label = read_target(reader_, index);
    } else {
      table_.label =
          read_classes(reader_, index, {as_text_.contains(index), table_.case_rule, choices_.is_literal});
      if (!as_text_.contains(index)) table_.class_type = type_of_classes(table_.label.categories);
    }
    return index;
  }

  // A row with no label is left out anyway, so its other cells may be anything.
  template <class Test>
  void require_of_each_row(std::size_t index, const Test& holds, std::string_view rule) const {
    cells_.columns[index].for_each([&](std::size_t row, std::string_view cell) {
      if (!std::isnan(table_.label.values[row]) && !holds(row))
        reject("{} {}", reader_.place(index, row, cell), rule);
    });
  }

  [[nodiscard]] Column group_names(std::size_t index, CaseRule case_rule) const {
    Column groups = reader_.text(index);
    apply_case_rule(groups, case_rule, cells_.source);
    if (reader_.survey(index).is_numeric()) groups.merge_categories(value_key);  // 7 and 7.0 are one patient
    return groups;
  }

  void read_groups(std::size_t index) {
    Column groups = group_names(index, table_.case_rule);
    require_of_each_row(
        index, [&](std::size_t row) { return !std::isnan(groups.values[row]); },
        "names no group, and --group needs one in each row");
    table_.groups = std::move(groups.values);
    table_.group_column = cells_.names[index];
  }

  // Of several ids, such as a patient's and a visit's, the one with the fewest groups is kept. A row with no
  // id is a group of its own.
  void offer_groups(std::size_t index, const std::string& name) {
    Column groups = group_names(index, table_.case_rule == CaseRule::ask ? CaseRule::fold : table_.case_rule);
    auto count = static_cast<double>(groups.categories.size());
    for (double& group : groups.values) group = std::isnan(group) ? count++ : group;
    if (!table_.groups.empty() && std::ranges::max(table_.groups) < count) return;
    table_.groups = std::move(groups.values);
    table_.group_column = name;
  }

  void read_weights(std::size_t index) {
    if (!reader_.survey(index).is_numeric())
      reject("{}: --weight needs numbers, but column {} has none", cells_.source, quote(cells_.names[index]));
    table_.weights = reader_.numbers(index).values;
    require_of_each_row(
        index, [&](std::size_t row) { return table_.weights[row] >= 0; },
        "is no weight: --weight needs a number that is not negative in each row");
  }

  [[nodiscard]] Column read_feature(std::size_t index) const {
    const Survey& survey = reader_.survey(index);
    const bool has_words = survey.words + survey.gaps > 0;
    if (choices_.is_literal) {
      const bool has_currency_code = survey.sign.find_first_of("UEG") == 0;
      const bool is_numeric =
          survey.is_numeric() && !has_words && !has_currency_code && !as_text_.contains(index);
      return is_numeric ? reader_.numbers(index) : reader_.text(index, {});
    }
    const bool mixed_names = has_index_name(cells_.names[index]) && survey.words > 0;
    const bool is_text = as_text_.contains(index) || mixed_names || !survey.is_measured();
    return is_text ? reader_.text(index) : reader_.numbers(index);
  }

  [[nodiscard]] Identifies judge(const Column& column, std::size_t index) const {
    if (kept_.contains(index)) return Identifies::nothing;
    if (choices_.is_literal) return is_plain_index(column) ? Identifies::rows : Identifies::nothing;
    const Survey& survey = reader_.survey(index);
    // As doubles, long numbers that differ in their last digits would be equal.
    const bool is_long = 2 * survey.long_numbers > survey.values && survey.is_numeric();
    const Identifies what = what_it_identifies(is_long ? reader_.text(index) : column, survey, table_.label);
    const bool may_be_more = what == Identifies::nothing && choices_.finds_groups;
    return may_be_more && identifies_subjects(column, table_.label) ? Identifies::groups : what;
  }

  void add_feature(std::size_t index) {
    const std::string& name = cells_.names[index];
    const std::string shown = name.empty() ? fmt::format("column{}", index + 1) : name;
    if (reader_.survey(index).is_empty()) return table_.left_out.push_back({shown, "empty"});
    Column column = read_feature(index);
    if (const Identifies what = judge(column, index); what != Identifies::nothing) {
      table_.left_out.push_back({shown, what == Identifies::groups ? "names groups of rows"
                                        : column.is_text           ? "names the rows"
                                                                   : "numbers the rows"});
      if (what == Identifies::groups && choices_.finds_groups && choices_.group.empty())
        offer_groups(index, shown);
      const bool is_long = reader_.survey(index).long_numbers > 0;
      if (!column.is_text && !is_long && !has_index_name(name)) counter_ = std::move(column);
      return;
    }
    apply_case_rule(column, table_.case_rule, cells_.source);
    if (column.categories.size() > kMaxCategories) {
      reject("{}: column {} has {} categories; the limit is {}, so leave it out with --drop", cells_.source,
             quote(shown), column.categories.size(), kMaxCategories);
    }
    column.name = shown;
    table_.features.push_back(std::move(column));
  }

  ColumnReader reader_;
  const CellTable& cells_;
  const ColumnChoices& choices_;
  std::set<std::size_t> excluded_;
  std::set<std::size_t> kept_;
  std::set<std::size_t> as_text_;
  TrainingTable table_;
  std::optional<Column>
      counter_;  // a numbering under an ordinary name is a feature after all, if it is the only one
};

}  // namespace

void keep_usable_rows(TrainingTable& table) {
  std::vector<bool> usable(table.rows());
  for (std::size_t row = 0; row < usable.size(); ++row)
    usable[row] = !std::isnan(table.label.values[row]) && (table.weights.empty() || table.weights[row] > 0);
  const auto usable_rows = static_cast<std::size_t>(std::count(usable.begin(), usable.end(), true));
  if (usable_rows == 0) reject("every row's weight is zero, so there is nothing to learn from");
  table.unlabelled_rows = table.label.missing();
  table.weightless_rows = table.rows() - table.unlabelled_rows - usable_rows;
  const auto keep = [&](Vector& values) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (usable[row]) values[kept++] = values[row];
    }
    values.resize(kept);
  };
  for (Column& column : table.features) keep(column.values);
  for (Vector* values : {&table.label.values, &table.groups, &table.weights}) keep(*values);
}

TrainingTable choose_columns(ColumnReader reader, const ColumnChoices& choices) {
  const CellTable& cells = reader.table();
  if (cells.lines.empty()) reject("{}: the table has a header but no rows", cells.source);
  if (cells.names.size() < 2) {
    reject(
        "{}: the table has one column; it needs features and a label, with commas, semicolons or tabs "
        "between them",
        cells.source);
  }
  return ColumnChooser(std::move(reader), choices).choose();
}

}  // namespace qnag
