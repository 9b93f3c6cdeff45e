#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/text.h"

namespace qnag::cli {
namespace {

bool bar_is_shown = false;

void draw_progress(double done, double value) {
  constexpr int kWidth = 30;
  static double next_drawing = now() + 0.1;  // a short run never flickers
  if (now() < next_drawing) return;
  next_drawing = now() + 0.1;
  const int filled = std::clamp(static_cast<int>(done * kWidth), 0, kWidth);
  std::fputs(fmt::format("\r[{:#<{}}{:<{}}] {:3.0f}%  value {:.6g}\033[K", "", filled, "", kWidth - filled,
                         100 * done, value)
                 .c_str(),
             stderr);
  bar_is_shown = true;
}

std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return !is_utf8_continuation(c); });
}

}  // namespace

void clear_progress() {
  if (std::exchange(bar_is_shown, false)) std::fputs("\r\033[K", stderr);
}

void print(std::string_view text) {
  clear_progress();
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void tell(std::string_view message) {
  clear_progress();
  std::fputs(fmt::format("{}{}", message, message.ends_with('\n') ? "" : "\n").c_str(), stderr);
}

JobContext terminal_context() {
  JobContext context{.note = [](NoteKind kind, const std::string& text) {
    tell((kind == NoteKind::warning ? "warning: " : kind == NoteKind::error ? "error: " : "") + text);
  }};
  if (isatty(STDERR_FILENO) != 0) context.progress = draw_progress;
  return context;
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
