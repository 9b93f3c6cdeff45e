#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <utility>

#include "qnag/base/text.h"

namespace qnag::cli {
namespace {

std::mutex terminal_mutex;
bool bar_is_shown = false;

// Wipes the bar off its line, and writes the text there.
void write_over_bar(std::string_view text, std::FILE* stream, bool is_bar = false) {
  const std::scoped_lock lock(terminal_mutex);
  if (std::exchange(bar_is_shown, is_bar)) std::fputs("\r\033[K", stderr);
  std::fwrite(text.data(), 1, text.size(), stream);
}

std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return !is_utf8_continuation(c); });
}

}  // namespace

ProgressBar::ProgressBar(const Progress& progress) {
  if (isatty(STDERR_FILENO) == 0) return;
  drawer_ = std::thread([&progress, ended = ended_.get_future()] {
    while (ended.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout)
      write_over_bar(progress.line(), stderr, true);
    write_over_bar("", stderr);
  });
}

ProgressBar::~ProgressBar() {
  ended_.set_value();
  if (drawer_.joinable()) drawer_.join();
}

void print(std::string_view text) { write_over_bar(text, stdout); }

void tell(std::string_view message) {
  write_over_bar(fmt::format("{}{}", message, message.ends_with('\n') ? "" : "\n"), stderr);
}

JobContext terminal_context() {
  return {.note = [](NoteKind kind, const std::string& text) {
    tell((kind == NoteKind::warning ? "warning: " : kind == NoteKind::error ? "error: " : "") + text);
  }};
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      text += "  " + (i == 0 ? printable(row[i]) + padding : padding + printable(row[i]));
    }
    text += '\n';
  }
  return text;
}

}  // namespace qnag::cli
