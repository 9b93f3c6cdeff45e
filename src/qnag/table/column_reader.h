#pragma once

// The second stage of reading a table: cells to numbers or categories.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "qnag/table/cells.h"
#include "qnag/table/column.h"
#include "qnag/table/survey.h"

namespace qnag {

/// What the user has settled. Where one is empty, the file decides.
struct CellChoices {
  std::string decimal;  ///< "." or ","
  std::string dates;    ///< one of kDateOrders
};

class ColumnReader {
 public:
  ColumnReader(CellTable table, const CellChoices& choices);

  /// For a column of text that a program made. Messages name `source` and a row's number.
  ColumnReader(const Column& text, const std::string& source);

  [[nodiscard]] const CellTable& table() const { return table_; }
  [[nodiscard]] const Survey& survey(std::size_t index) const { return surveys_[index]; }

  /// Numbers or dates, as the column itself shows. Throws at the first cell that is neither.
  [[nodiscard]] Column numbers(std::size_t index) const;

  /// The same for a column that a model knows. The file's own evidence overrules only the model's decimal
  /// mark.
  [[nodiscard]] Column numbers(std::size_t index, const NumberFormat& trained) const;

  /// NA is a category where the others are codes like it, such as EU.
  [[nodiscard]] Column text(std::size_t index) const;

  /// A cell that is one of the sorted `known` categories is never a missing one.
  [[nodiscard]] Column text(std::size_t index, const std::vector<std::string>& known) const;

  /// Frees a column's cells, once it has been converted.
  void release(std::size_t index) { Cells freed = std::exchange(table_.columns[index], {}); }

  /// "file:line: 'cell' in column 'name'"
  [[nodiscard]] std::string place(std::size_t index, std::size_t row, std::string_view cell) const;

 private:
  [[nodiscard]] Conventions evidence(std::size_t index, bool dates) const;
  [[nodiscard]] Column read_numbers(std::size_t index, NumberFormat format, bool is_trained) const;
  [[nodiscard]] bool may_be_year_first(std::size_t index, bool month_first) const;
  [[nodiscard]] Column read_dates(std::size_t index, NumberFormat format) const;

  CellTable table_;
  std::optional<char> decimal_;
  std::optional<DateOrder> date_order_;
  std::vector<Survey> surveys_;
};

}  // namespace qnag
