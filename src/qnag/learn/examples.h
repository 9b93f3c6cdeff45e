#pragma once

#include <vector>

#include "qnag/learn/splits.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// A table's rows as examples: which belong together, and how much each counts.
class Examples {
 public:
  struct Rules {
    bool balance = false;
    bool joins_copies = true;
  };

  /// The table must outlive this.
  Examples(const TrainingTable& table, const Rules& rules);

  [[nodiscard]] const TrainingTable& table() const { return table_; }
  [[nodiscard]] bool is_regression() const { return !table_.label.is_text; }

  /// The table's own groups, joined wherever they share a copy of a row.
  [[nodiscard]] const Groups& groups() const { return groups_; }
  [[nodiscard]] Splitter splitter(std::uint64_t seed) const { return {table_.label, groups_, seed}; }

  /// Rows that repeat the features of another and are kept with it.
  [[nodiscard]] std::size_t copied_rows() const { return copied_rows_; }

  /// Whether rows repeat by nature, and are split like any others.
  [[nodiscard]] bool is_survey() const { return is_survey_; }

  /// For each row of the table; empty if all count alike.
  [[nodiscard]] const Vector& weights() const { return weights_; }

  /// These rows with equal ones as one, in an order that follows from their content. A model's penalty then
  /// goes by what is different in its data, and repeating a row is the same as weighting it.
  [[nodiscard]] RowList merged(const RowList& rows) const;

  /// For each row of the table that `merged` may give, the sum of the weights that it stands for.
  [[nodiscard]] const Vector& merged_weights() const { return merged_weights_; }

 private:
  void join_copies();
  void merge_equal_rows(const RowList& ordered, const std::vector<std::uint64_t>& hashes);
  void balance();

  const TrainingTable& table_;
  Groups groups_;
  std::size_t copied_rows_ = 0;
  bool is_survey_ = false;
  Vector weights_;
  RowList merged_rows_;  // empty if none are merged or put in order
  Vector merged_weights_;
};

}  // namespace qnag
