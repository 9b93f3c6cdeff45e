#pragma once

// Rows in blocks, so that a vector holds one entry of several rows. A GPU takes many blocks at once.

#include <algorithm>
#include <cstddef>
#include <new>
#include <vector>

#include "qnag/base/threads.h"

namespace qnag {

/// Rows are handed to a method in blocks. Entry i of row r of a block is at [i * kBlockRows + r].
constexpr std::size_t kBlockRows = 32;

/// A vector load that straddles two cache lines costs two.
template <class T>
struct CacheAligned {
  using value_type = T;
  CacheAligned() = default;
  template <class Other>
  explicit CacheAligned(const CacheAligned<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{64}));
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, std::align_val_t{64}); }
  bool operator==(const CacheAligned&) const = default;
};

/// Entry i of row r is at [i * kBlockRows + r].
using BlockMatrix = std::vector<double, CacheAligned<double>>;

/// A kernel may also compute neighbouring rows, so running it twice on a row must be harmless.
struct RowRange {
  std::size_t first = 0;
  std::size_t end = kBlockRows;
};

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
