#include "qnag/table/numbers.h"

#include <algorithm>
#include <array>
#include <string>

#include "qnag/base/text.h"

namespace qnag {
namespace {

bool strip(std::string_view& text, std::string_view affix) {
  if (text.starts_with(affix)) {
    text = trim(text.substr(affix.size()));
  } else if (text.ends_with(affix)) {
    text = trim(text.substr(0, text.size() - affix.size()));
  } else {
    return false;
  }
  return true;
}

// Digits with this decimal mark, their whole part perhaps in groups of three.
std::optional<double> read_with_mark(std::string_view text, char mark) {
  const std::array<std::string_view, 6> separators = {
      mark == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"};
  const auto digits = [&] {
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  };
  std::string plain(text.substr(0, digits()));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain.front() != '0';
  text.remove_prefix(plain.size());
  while (may_group) {
    const auto* separator = std::ranges::find_if(separators, [&](auto s) { return text.starts_with(s); });
    if (separator == separators.end()) break;
    text.remove_prefix(separator->size());
    if (digits() != 3) return std::nullopt;
    plain += text.substr(0, 3);
    text.remove_prefix(3);
  }
  if (text.find(separators[0]) != std::string_view::npos || text.starts_with('-') || text.starts_with('+'))
    return std::nullopt;
  plain += text;
  std::ranges::replace(plain, mark, '.');
  return parse_number(plain);
}

}  // namespace

bool is_missing(std::string_view cell) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"", "NA", "NaN", "?", "nan", "NAN", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N"});
  return cell.size() <= 4 && std::ranges::find(kMarks, cell) != kMarks.end();
}

NumberReading read_number(std::string_view cell) {
  // The common case, read once: only a point before the last three digits could also be a separator.
  if (const auto plain = parse_number(cell); plain && (cell.size() < 5 || cell[cell.size() - 4] != '.')) {
    return {plain, cell.find('.') == std::string_view::npos ? plain : std::nullopt};
  }
  if (std::ranges::none_of(cell, is_digit)) return {};
  double factor = 1;
  const auto take_sign = [&] {
    for (const std::string_view sign : {"-", "\u2212", "+"}) {
      if (!cell.starts_with(sign)) continue;
      cell.remove_prefix(sign.size());
      factor = sign == "+" ? 1 : -1;
      return true;
    }
    return false;
  };
  const bool has_sign = take_sign();
  for (const std::string_view currency : {"$", "\u20AC", "\u00A3", "\u00A5"}) {
    if (strip(cell, currency) && !has_sign) take_sign();
  }
  if (cell.ends_with('%') && strip(cell, "%")) factor /= 100;
  const auto read = [&](char mark) -> std::optional<double> {
    const auto value = read_with_mark(cell, mark);
    if (!value) return std::nullopt;
    return *value * factor;
  };
  return {read('.'), read(',')};
}

}  // namespace qnag
