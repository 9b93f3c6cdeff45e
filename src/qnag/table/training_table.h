#pragma once

#include <string>
#include <vector>

#include "qnag/table/label.h"

namespace qnag {

constexpr std::size_t kMaxCategories = 1000;

struct ColumnChoices {
  std::string label;              ///< a name; empty for the last column, where that is plainly the label
  std::vector<std::string> drop;  ///< columns to leave out
  std::vector<std::string> keep;  ///< columns to use even if they seem only to name the rows
  std::vector<std::string> text;  ///< columns whose numbers are categories
  CaseRule case_rule = CaseRule::ask;
  bool regress = false;
  std::string group;
  std::string weight;
  /// It looks for no dates, no gaps among numbers and no ids but a plain index.
  bool is_literal = false;
  bool finds_groups = true;  ///< with no `group`, an id that has several rows for each value stands for it
};

/// Features and a label for every row. For a classifier the label is text, and its categories are the
/// classes.
struct TrainingTable {
  std::vector<Column> features;
  Column label;
  ClassType class_type = ClassType::text;
  Vector groups;  ///< for each row the index of its group, if there are groups
  std::string group_column;
  Vector weights;  ///< for each row, if there are weights
  bool has_header = true;
  CaseRule case_rule = CaseRule::ask;

  struct LeftOut {
    std::string column;
    std::string reason;
  };
  std::vector<LeftOut> left_out;
  std::size_t unlabelled_rows = 0;
  std::size_t weightless_rows = 0;

  [[nodiscard]] std::size_t rows() const { return label.values.size(); }
};

/// Leaves out and counts the rows that have no label or a weight of zero.
void keep_usable_rows(TrainingTable& table);

/// Picks the label, and leaves out unlabelled rows, empty columns and columns that only name the rows.
TrainingTable choose_columns(ColumnReader reader, const ColumnChoices& choices);

}  // namespace qnag
