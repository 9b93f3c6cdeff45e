#pragma once

// Rows that span several blocks, as a GPU takes them.

#include <algorithm>
#include <cstddef>

#include "qnag/base/threads.h"
#include "qnag/engine/kernels/block_math.h"

namespace qnag {

constexpr std::size_t blocks_for(std::size_t rows) { return (rows + kBlockRows - 1) / kBlockRows; }

/// Where matrices of `width` entries a row, one block after another, hold entry i of a row.
constexpr std::size_t block_place(std::size_t width, std::size_t i, std::size_t row) {
  return (row / kBlockRows * width + i) * kBlockRows + row % kBlockRows;
}

/// A thread takes this many rows at a time. Sums that are kept by task do not depend on the threads.
constexpr std::size_t kTaskRows = 32 * kBlockRows;
constexpr std::size_t tasks_for(std::size_t rows) { return (rows + kTaskRows - 1) / kTaskRows; }

/// Calls `work(task, block, the rows within it)` for each block that the rows lie in.
template <class Work>
void for_each_block(RowRange rows, const Work& work) {
  if (rows.end <= kBlockRows) return work(0, 0, rows);
  const std::size_t first_task = rows.first / kTaskRows;
  parallel_for(tasks_for(rows.end) - first_task, [&](std::size_t index, int) {
    const std::size_t task = first_task + index;
    const std::size_t first = std::max(rows.first, task * kTaskRows);
    const std::size_t end = std::min(rows.end, (task + 1) * kTaskRows);
    for (std::size_t start = first / kBlockRows * kBlockRows; start < end; start += kBlockRows)
      work(task, start / kBlockRows,
           RowRange{std::max(first, start) - start, std::min(end - start, kBlockRows)});
  });
}

}  // namespace qnag
