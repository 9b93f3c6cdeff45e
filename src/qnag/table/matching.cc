#include "qnag/table/matching.h"

#include <algorithm>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {

std::size_t find_name(const std::vector<std::string>& names, const std::string& wanted,
                      const FeatureMap& map) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == wanted || (names[i].empty() && fmt::format("column{}", i + 1) == wanted)) return i;
  }
  const auto loosely = [](const std::string& name) {
    std::string key = fold_case(name);
    std::erase_if(key, [](char c) { return c == ' ' || c == '_'; });
    return key;
  };
  const bool unique = std::ranges::count(names, loosely(wanted), loosely) == 1 &&
                      std::ranges::count(map.columns, loosely(wanted), [&](const FeatureColumn& column) {
                        return loosely(column.name);
                      }) == 1;
  return unique ? std::ranges::find(names, loosely(wanted), loosely) - names.begin() : names.size();
}

std::vector<Column> take_matching_columns(const FeatureMap& map, ColumnReader reader) {
  const CellTable& table = reader.table();
  const bool by_position = !table.has_header && !map.has_header && table.names.size() == map.columns.size();
  std::vector<Column> columns;
  std::vector<std::string> absent;
  for (const FeatureColumn& wanted : map.columns) {
    const std::size_t index = by_position ? columns.size() : find_name(table.names, wanted.name, map);
    if (index == table.names.size()) {
      absent.push_back(wanted.name);
    } else if (absent.empty()) {
      columns.push_back(wanted.is_text ? reader.text(index, wanted.categories)
                                       : reader.numbers(index, wanted.format));
      reader.release(index);
    }
  }
  if (!absent.empty()) {
    reject("{}: the model needs the {} {}, but {}", table.source, absent.size() == 1 ? "column" : "columns",
           quote_list(absent),
           table.has_header ? "the table has " + quote_list(table.names)
                            : "the table has no header row to name them");
  }
  return columns;
}

}  // namespace qnag
