#include "qnag/table/cells.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/files.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/table/layout.h"
#include "qnag/table/records.h"

namespace qnag {
namespace {

// Holds back the first lines until they have shown the layout, then streams rows into columns.
class CellReader {
 public:
  CellReader(const std::string& source, const CsvOptions& options) : options_(options) {
    table_.source = source;
  }

  void feed(std::string_view text) {
    constexpr std::size_t kHeadLines = 500;
    constexpr std::size_t kLongestLine = std::size_t{16} << 20U;
    bytes_ += text.size();
    require_memory(2 * static_cast<double>(bytes_), table_.source);
    if (parser_) {
      parser_->feed(text);
      return;
    }
    head_ += text;
    head_lines_ += std::ranges::count(text, '\n');
    if (head_lines_ == 0 && head_.size() > kLongestLine)
      reject("{}:1: the line is longer than the limit of 16 MiB", table_.source);
    if (head_lines_ > kHeadLines || (head_lines_ > 1 && head_.size() > kLongestLine / 4))
      begin_rows(head_.rfind('\n'));
  }

  CellTable finish() {
    RecordParser& parser = parser_ ? *parser_ : begin_rows(head_.size());
    if (!parser.finish())
      reject("{}:{}: a quote opens in this row and never closes", table_.source, parser.line());
    if (!table_.columns.empty()) refuse_row_of_totals();
    return std::move(table_);
  }

 private:
  RecordParser& begin_rows(std::size_t whole_lines) {
    layout_ = find_layout(std::string_view(head_).substr(0, whole_lines), table_.source, options_);
    table_.delimiter = layout_.delimiter;
    table_.has_header = layout_.has_header;
    table_.names = layout_.names;
    table_.columns.resize(layout_.names.size());
    RecordParser& parser =
        parser_.emplace(layout_.delimiter, [this](const Record& record) { add_row(record); });
    parser.feed(std::exchange(head_, {}));
    return parser;
  }

  // A spreadsheet's last row may sum up the others. Its first cell says so, in a word that no other row has
  // there.
  void refuse_row_of_totals() const {
    const auto is_summary = [](std::string_view cell) {
      constexpr std::array<std::string_view, 6> kWords = {"total", "totals",  "grand total",
                                                          "sum",   "average", "mean"};
      return cell.size() <= 11 && std::ranges::count(kWords, fold_case(cell)) > 0;
    };
    if (table_.lines.size() < 10 || !is_summary(last_first_cell_)) return;
    std::size_t summaries = 0;
    table_.columns.front().for_each(
        [&](std::size_t, std::string_view cell) { summaries += is_summary(cell) ? 1 : 0; });
    if (summaries > 1) return;
    reject("{}:{}: this row begins with {}, so it seems to sum up the others; remove it", table_.source,
           last_line_, quote(last_first_cell_));
  }

  void add_row(const Record& record) {
    const std::size_t width = table_.columns.size();
    const bool is_empty = record.used() == 0;
    const bool is_kept_empty =
        is_empty && options_.keeps_empty_rows && record.cells.size() >= layout_.least_cells;
    if (record.line < layout_.first_data_line && (layout_.has_header || !is_kept_empty)) return;
    // In a table of one column, "" is a missing cell.
    if (is_empty && !is_kept_empty && (width > 1 || record.cells.size() > 1)) return;
    if (record.used() > width || record.cells.size() < layout_.least_cells) {
      reject("{}:{}: this row has {}, but the table has {}{}", table_.source, record.line,
             counted(record.cells.size(), "cell"),
             counted(record.used() > width ? width : layout_.least_cells, "column"),
             record.used() > width ? "; a cell that holds the delimiter needs quotes" : "");
    }
    for (std::size_t i = 0; i < width; ++i)
      table_.columns[i].push_back(i < record.cells.size() ? std::string_view(record.cells[i]) : "");
    table_.lines.push_back(record.line);
    if (is_empty) return;
    last_first_cell_ = record.cells.front();
    last_line_ = record.line;
  }

  const CsvOptions& options_;
  CellTable table_;
  TableLayout layout_;
  std::string head_;
  std::string last_first_cell_;
  std::uint32_t last_line_ = 0;
  std::size_t head_lines_ = 0;
  std::size_t bytes_ = 0;
  std::optional<RecordParser> parser_;
};

}  // namespace

CellTable read_cells(const std::string& path, const CsvOptions& options) {
  CellReader reader(path, options);
  stream_text(path, options.encoding,
              "name the file's encoding with --encoding, such as windows-1252 or UTF-16",
              [&](std::string_view text) { reader.feed(text); });
  return reader.finish();
}

CellTable parse_cells(std::string_view text, const std::string& source, const CsvOptions& options) {
  CellReader reader(source, options);
  reader.feed(text);
  return reader.finish();
}

}  // namespace qnag
