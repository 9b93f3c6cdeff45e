#pragma once

// The second stage of reading a table: cells to numbers or categories.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/table/cells.h"

namespace qnag {

/// Numbers, or for text the index of each cell's category. NaN is a missing cell.
struct Column {
  std::string name;
  Vector values;
  bool is_text = false;
  std::vector<std::string> categories;  ///< sorted

  [[nodiscard]] std::size_t missing() const;
};

/// What to do with words that differ only in case.
enum class CaseRule : std::uint8_t { ask, fold, keep };
CaseRule parse_case_rule(const std::string& name);

/// Converts the columns of one file. Each can be taken once, which frees its text.
class ColumnReader {
 public:
  /// `decimal` is ".", ",", or empty to go by the file.
  ColumnReader(CellTable table, const std::string& decimal);

  [[nodiscard]] const CellTable& table() const { return table_; }

  struct Census {
    std::size_t numbers = 0;
    std::size_t words = 0;
    std::size_t distinct_words = 0;  ///< counted up to a few

    /// A few words among numbers are typos, never a reason to read the numbers as text.
    [[nodiscard]] bool is_numeric() const { return numbers > 0 && numbers >= words; }
  };
  [[nodiscard]] const Census& census(std::size_t index) const { return surveys_[index].census; }

  /// Throws at the first cell that is not a number.
  Column take_numbers(std::size_t index);
  Column take_text(std::size_t index);

 private:
  struct Survey {
    Census census;
    std::size_t only_point = 0;  // cells that only one convention can read
    std::size_t only_comma = 0;
    std::string unit;  // that follows its numbers, as in "38.9 mm"
  };
  static Survey survey(const Cells& cells);
  [[nodiscard]] std::optional<char> decimal_mark(std::size_t index) const;

  CellTable table_;
  std::optional<char> decimal_;
  std::vector<Survey> surveys_;
};

/// The same for words that differ only in case or in a final full stop.
std::string spelling_key(std::string_view word);

/// Merges or refuses categories that differ only in case. The commonest spelling names a merged one.
void apply_case_rule(Column& column, CaseRule rule, const std::string& source);

}  // namespace qnag
