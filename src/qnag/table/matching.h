#pragma once

// A model's columns, found again in another table.

#include <string>
#include <vector>

#include "qnag/table/column_reader.h"
#include "qnag/table/features.h"

namespace qnag {

/// The index of the name itself, or else of the one that differs from it only in case, spaces and
/// underscores. `names.size()` if there is none.
std::size_t find_name(const std::vector<std::string>& names, const std::string& wanted,
                      const FeatureMap& map);

/// In the map's order, and read as training read them.
std::vector<Column> take_matching_columns(const FeatureMap& map, ColumnReader reader);

}  // namespace qnag
