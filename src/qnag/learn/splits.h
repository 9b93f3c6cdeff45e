#pragma once

#include <cstdint>
#include <vector>

#include "qnag/table/features.h"

namespace qnag {

/// Both keep the order of the rows that were split.
struct Split {
  RowList train;
  RowList test;
};

/// For each row of a table, the number of its group, which is below the number of rows.
using Groups = std::vector<std::size_t>;

/// Splits rows at random, with each class spread evenly and each group on one side.
struct Splitter {
  const Column& label;
  const Groups& groups;
  std::uint64_t seed = 0;

  /// Holds out about this share of each class, and always leaves a class a group to train on.
  [[nodiscard]] Split hold_out(const RowList& rows, double share) const;

  /// Tests each of the rows once. There must be a group for each fold.
  [[nodiscard]] std::vector<Split> folds(const RowList& rows, std::size_t count) const;

  [[nodiscard]] std::size_t count_groups(const RowList& rows) const;
};

}  // namespace qnag
