#pragma once

#include <string>
#include <vector>

#include "qnag/table/column.h"

namespace qnag {

constexpr std::size_t kMostClasses = 1000;
constexpr std::size_t kMostCategories = 1000;

struct ColumnChoices {
  std::string label;              ///< a name; empty for the last column, where that is plainly the label
  std::vector<std::string> drop;  ///< columns to leave out
  std::vector<std::string> keep;  ///< columns to use even if they seem only to name the rows
  std::vector<std::string> text;  ///< columns whose numbers are categories
  std::string case_rule;          ///< "fold", "keep", or empty to refuse words that differ only in case
  bool regress = false;
};

/// Features and a label for every row. For a classifier the label is text, and its categories are the
/// classes.
struct TrainingTable {
  std::vector<Column> features;
  Column label;
  bool has_header = true;
  CaseRule case_rule = CaseRule::ask;

  struct LeftOut {
    std::string column;
    std::string reason;
  };
  std::vector<LeftOut> left_out;
  std::size_t unlabelled_rows = 0;

  [[nodiscard]] std::size_t rows() const { return label.values.size(); }
};

/// Picks the label, and leaves out unlabelled rows, empty columns and columns that only name the rows.
TrainingTable choose_columns(ColumnReader reader, const ColumnChoices& choices);

}  // namespace qnag
