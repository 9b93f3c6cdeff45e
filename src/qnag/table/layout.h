#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/table/cells.h"

namespace qnag {

/// How a file is laid out, as its first rows show.
struct TableLayout {
  char delimiter = ',';
  bool has_header = true;
  std::vector<std::string> names;
  std::size_t least_cells = 0;  ///< a row may lack trailing cells only where columns have no name
  std::uint32_t first_data_line = 0;
};

/// `head` is the start of the file, or all of it. Throws where the header is truly ambiguous.
TableLayout find_layout(std::string_view head, const std::string& source, const CsvOptions& options);

}  // namespace qnag
