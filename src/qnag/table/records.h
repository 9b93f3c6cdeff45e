#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace qnag {

/// One row of a file: its trimmed cells.
struct Record {
  std::vector<std::string> cells;
  std::uint32_t line = 1;

  /// The number of cells up to the last that is not empty.
  [[nodiscard]] std::size_t used() const;
};

/// Splits text into records with libcsv, skipping blank lines.
class RecordParser {
 public:
  RecordParser(char delimiter, std::function<void(const Record&)> on_record);
  ~RecordParser();

  void feed(std::string_view text);

  /// Ends the last record. False if a quote is still open.
  bool finish();

  /// Where the record being read began.
  [[nodiscard]] std::uint32_t line() const { return record_.line; }

 private:
  static void add_cell(void* text, std::size_t size, void* parser);
  static void end_record(int terminator, void* parser);
  void deliver();

  std::unique_ptr<csv_parser> parser_;
  std::function<void(const Record&)> on_record_;
  Record record_;
  std::size_t cell_count_ = 0;
  std::uint32_t inner_lines_ = 0;
  bool ended_ = false;
};

}  // namespace qnag
