#include "qnag/table/records.h"

#include <csv.h>

#include <algorithm>
#include <new>
#include <utility>

#include "qnag/base/text.h"

namespace qnag {

std::size_t Record::used() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

RecordParser::RecordParser(char delimiter, std::function<void(const Record&)> on_record)
    : parser_(std::make_unique<csv_parser>()), on_record_(std::move(on_record)) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), delimiter);
  csv_set_blk_size(parser_.get(), std::size_t{1} << 16U);
  // libcsv would skip a leading tab as white space even where it is the delimiter.
  csv_set_space_func(parser_.get(), [](unsigned char c) { return c == ' ' ? 1 : 0; });
}

RecordParser::~RecordParser() { csv_free(parser_.get()); }

void RecordParser::add_cell(void* text, std::size_t size, void* parser) {
  RecordParser& self = *static_cast<RecordParser*>(parser);
  const std::string_view cell(static_cast<const char*>(text), size);
  self.inner_lines_ += std::ranges::count(cell, '\n');
  if (self.cell_count_ == self.record_.cells.size()) self.record_.cells.emplace_back();
  self.record_.cells[self.cell_count_++] = trim(cell);
}

void RecordParser::end_record(int /*terminator*/, void* parser) {
  static_cast<RecordParser*>(parser)->ended_ = true;
}

// Outside libcsv's callbacks, since the receiver may throw.
void RecordParser::deliver() {
  if (!std::exchange(ended_, false)) return;
  record_.cells.resize(std::exchange(cell_count_, 0));
  if (!record_.cells.empty()) on_record_(record_);
  record_.line += 1 + std::exchange(inner_lines_, 0);
}

void RecordParser::feed(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (csv_parse(parser_.get(), line.data(), line.size(), add_cell, end_record, this) != line.size())
      throw std::bad_alloc();
    deliver();
    text.remove_prefix(line.size());
  }
}

bool RecordParser::finish() {
  feed("\n");  // ends the record unless it falls inside quotes
  csv_fini(parser_.get(), nullptr, end_record, this);
  return !ended_;
}

}  // namespace qnag
