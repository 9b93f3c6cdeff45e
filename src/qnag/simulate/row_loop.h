#pragma once

#include <algorithm>
#include <cstddef>

#include "qnag/base/threads.h"
#include "qnag/numerics/blocks.h"

namespace qnag {

/// Rows cut into blocks, and blocks into parts. The cuts depend on the job alone, and each part has its own
/// sums, so neither threads nor ranks change a bit.
struct RowParts {
  std::size_t rows = 0;
  std::size_t block_rows = kBlockRows;
  std::size_t parts = 1;

  [[nodiscard]] std::size_t blocks() const { return (rows + block_rows - 1) / block_rows; }
};

struct RowBlock {
  int worker = 0;  ///< below `thread_count()`
  std::size_t part = 0;
  std::size_t number = 0;
  RowRange rows;
  bool begins_part = false;
  bool ends_part = false;
};

/// Calls `work` on each block of the parts in `own`. A part's blocks come in order, on one thread.
template <class Work>
void for_each_row_block(const RowParts& cut, RowRange own, bool is_threaded, const Work& work) {
  parallel_for_if(is_threaded, own.end - own.first, [&](std::size_t index, int worker) {
    const std::size_t part = own.first + index;
    const std::size_t first = cut.blocks() * part / cut.parts;
    const std::size_t end = cut.blocks() * (part + 1) / cut.parts;
    for (std::size_t block = first; block < end; ++block) {
      const RowRange rows{block * cut.block_rows, std::min(cut.rows, (block + 1) * cut.block_rows)};
      work(RowBlock{worker, part, block, rows, block == first, block + 1 == end});
    }
  });
}

}  // namespace qnag
