#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "qnag/learn/examples.h"

namespace qnag {

enum class Verdict : std::uint8_t { better, alike, worse };

/// Predictions beside the truth, over one or more sets of rows. Rows count by their weights, and a group's
/// rows as one draw.
class Scores {
 public:
  /// The examples must outlive this.
  explicit Scores(const Examples& examples) : examples_(&examples) {}

  void add(const RowList& rows, const Vector& predictions);

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] double actual(std::size_t i) const { return examples_->table().label.values[rows_[i]]; }
  [[nodiscard]] double predicted(std::size_t i) const { return predicted_[i]; }

  /// The accuracy, or for a regression R^2. NaN with no rows.
  [[nodiscard]] double score() const;

  /// 95% bounds on the score. NaN with one group alone.
  [[nodiscard]] std::pair<double, double> interval() const;

  /// By a paired test at 5%. `other` has the same rows in the same order.
  [[nodiscard]] Verdict beside(const Scores& other) const;

  /// Counts of rows, [actual][predicted].
  [[nodiscard]] std::vector<std::vector<std::size_t>> confusion() const;

  /// For each class, the share of it that was found. NaN for one with no rows.
  [[nodiscard]] Vector recall() const;

 private:
  [[nodiscard]] Vector shares() const;
  [[nodiscard]] Vector errors() const;
  [[nodiscard]] double deviation() const;
  [[nodiscard]] Vector sums_by_group(const Vector& values) const;

  const Examples* examples_;
  RowList rows_;
  Vector predicted_;
};

/// The commonest class of these rows, or their mean.
double constant_answer(const Examples& examples, const RowList& rows);

}  // namespace qnag
