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

bool may_mark_gap(std::string_view cell) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({"-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "na", "n.a.",
                                       "n.d.", "nat", "none", "null", "missing", "unknown"});
  return cell.size() <= 7 && std::ranges::find(kMarks, fold_case(cell)) != kMarks.end();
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
  std::string_view unit_sign;
  for (const std::string_view currency : {"$", "\u20AC", "\u00A3", "\u00A5", "USD", "EUR", "GBP"}) {
    if (!strip(cell, currency)) continue;
    unit_sign = currency;
    if (!has_sign) take_sign();
  }
  if (cell.ends_with('%') && strip(cell, "%")) {
    unit_sign = "%";
    factor /= 100;
  }
  const auto read = [&](char mark) -> std::optional<double> {
    const auto value = read_with_mark(cell, mark);
    if (!value) return std::nullopt;
    return *value * factor;
  };
  return {read('.'), read(','), unit_sign};
}

std::string_view unit_of(std::string_view cell) {
  // After the last digit, or else after the last space, since a unit such as kg/m2 has a digit of its own.
  for (const std::size_t last : {cell.find_last_of("0123456789"), cell.rfind(' ')}) {
    if (last == std::string_view::npos) continue;
    const std::string_view unit = trim(cell.substr(last + 1));
    if (!unit.empty() && !is_digit(unit.front()) && read_number(trim(cell.substr(0, last + 1))).is_number())
      return unit;
  }
  return {};
}

std::optional<double> read_boolean(std::string_view cell) {
  if (cell == "True" || cell == "TRUE" || cell == "true") return 1;
  if (cell == "False" || cell == "FALSE" || cell == "false") return 0;
  return std::nullopt;
}

std::string value_key(std::string_view cell) {
  if (read_boolean(cell)) return fold_case(cell);
  if (cell.find_first_not_of("-.0123456789") != std::string_view::npos || !parse_number(cell))
    return composed(cell);
  if (cell.find('.') != std::string_view::npos) {
    while (cell.ends_with('0')) cell.remove_suffix(1);
    if (cell.ends_with('.')) cell.remove_suffix(1);
  }
  while (cell.starts_with('0')) cell.remove_prefix(1);
  return cell.empty() || cell.starts_with('.') ? "0" + std::string(cell) : std::string(cell);
}

}  // namespace qnag
