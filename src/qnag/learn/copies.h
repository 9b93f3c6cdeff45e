#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "qnag/learn/model.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// A 64-bit hash of each row's cells, so that equal hashes are equal rows for all practical purposes.
std::vector<std::uint64_t> hash_rows(std::span<const Column> columns);

SeenRows seen_rows(const TrainingTable& table, const RowList& training_rows);

/// Whether rows repeat because the columns allow few different ones, as a short survey's do. New rows will
/// then repeat these too, so it is fair to score them. `patterns` has one row of each kind.
bool repeats_by_nature(std::span<const Column> columns, const RowList& patterns);

}  // namespace qnag
