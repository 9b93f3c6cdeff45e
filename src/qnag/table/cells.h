#pragma once

// The first stage of reading a table: a delimited file to named columns of text.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qnag {

constexpr std::size_t kMaxColumns = 20'000;

/// One column's trimmed cells, packed end to end so that a large file takes about its own size.
class Cells {
 public:
  void push_back(std::string_view cell) {
    packed_ += cell;
    packed_ += '\0';
  }

  /// Calls `visit(row, cell)` for each row in turn.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t at = 0, row = 0; at < packed_.size(); ++row) {
      const std::string_view cell(&packed_[at]);
      visit(row, cell);
      at += cell.size() + 1;
    }
  }

 private:
  std::string packed_;
};

struct CellTable {
  std::string source;  ///< the file's name, for messages
  char delimiter = ',';
  bool has_header = true;
  std::vector<std::string> names;  ///< empty for an unnamed column; "column1", ... without a header
  std::vector<Cells> columns;
  std::vector<std::uint32_t> lines;  ///< where each row begins
};

struct CsvOptions {
  std::string encoding = "UTF-8";
  std::optional<bool> header;            ///< none: decide from the file
  std::vector<std::string> known_names;  ///< a row that holds all of these is the header
  bool expects_header = true;            ///< if not, only the known names make one
  bool keeps_empty_rows = false;         ///< those with a delimiter for each column and nothing between
};

CellTable read_cells(const std::string& path, const CsvOptions& options);

/// The same for text that is already in memory, with "\n" for line ends.
CellTable parse_cells(std::string_view text, const std::string& source, const CsvOptions& options);

}  // namespace qnag
