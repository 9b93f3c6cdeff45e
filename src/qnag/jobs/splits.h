#pragma once

#include <cstdint>
#include <vector>

#include "qnag/table/features.h"

namespace qnag {

/// Rows in rising order.
struct Split {
  RowList train;
  RowList test;
};

/// Holds out about this share of each class, and always leaves a class a row to train on.
Split hold_out(const Column& label, double share, std::uint64_t seed);

/// Tests each of `rows` once, with each class spread evenly over the folds.
std::vector<Split> make_folds(const Column& label, const RowList& rows, std::size_t folds,
                              std::uint64_t seed);

}  // namespace qnag
