#include "qnag/table/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <span>
#include <string>

#include "qnag/base/text.h"

namespace qnag {
namespace {

// As strptime spells them. A space matches any amount of white space, or none.
constexpr auto kPlainFormats = std::to_array<const char*>(
    {"%Y-%m-%d",    "%Y/%m/%d",      "%Y.%m.%d",    "%d %b %Y", "%d %b, %Y",
     "%d. %b %Y",   "%d-%b-%Y",      "%d-%b-%y",    "%d/%b/%Y", "%d %b %y",
     "%b %d, %Y",   "%b. %d, %Y",    "%b %d %Y",    "%b-%d-%Y", "%a, %d %b %Y",
     "%a %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y", "%Y-%b-%d", "%Y-%m",
     "%m/%Y",       "%b %Y",         "%b-%Y",       "%b-%y",    "%a %b %d %H:%M:%S %Y"});
constexpr auto kDayFirstFormats =
    std::to_array<const char*>({"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"});
constexpr auto kMonthFirstFormats =
    std::to_array<const char*>({"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y", "%m-%d-%y"});
constexpr auto kYearFirstFormats = std::to_array<const char*>({"%y/%m/%d", "%y.%m.%d", "%y-%m-%d"});
constexpr auto kZoneHours = std::to_array<std::pair<std::string_view, int>>({{"", 0},
                                                                             {"UTC", 0},
                                                                             {"GMT", 0},
                                                                             {"BST", 1},
                                                                             {"CET", 1},
                                                                             {"CEST", 2},
                                                                             {"JST", 9},
                                                                             {"EST", -5},
                                                                             {"EDT", -4},
                                                                             {"CST", -6},
                                                                             {"CDT", -5},
                                                                             {"MST", -7},
                                                                             {"MDT", -6},
                                                                             {"PST", -8},
                                                                             {"PDT", -7}});
constexpr auto kTimeFormats =
    std::to_array<const char*>({" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M"});

double seconds_of(const std::tm& time) { return 3600 * time.tm_hour + 60 * time.tm_min + time.tm_sec; }

// What follows a date, in seconds after its midnight in UTC.
std::optional<double> read_time(const char* text) {
  if (*text == '\0') return 0;
  if (*text != 'T' && *text != ' ' && *text != ',') return std::nullopt;
  for (const char* format : kTimeFormats) {
    std::tm time{};
    const char* rest = strptime(text + 1, format, &time);
    if (rest == nullptr) continue;
    double seconds = seconds_of(time);
    if (*rest == '.') {
      const char* const point = rest++;
      while (is_digit(*rest)) ++rest;
      seconds += parse_number({point, rest}).value_or(0);
    }
    for (const auto& [zone, hours] : kZoneHours) {
      if (trim(rest) == zone) return seconds - 3600 * hours;
    }
    rest = strptime(rest, " %z", &time);
    if (rest != nullptr && *rest == '\0') return seconds - static_cast<double>(time.tm_gmtoff);
  }
  return std::nullopt;
}

std::optional<double> read_with(const std::string& cell, std::span<const char* const> formats) {
  for (const char* format : formats) {
    std::tm fields{};
    fields.tm_mday = 1;
    const char* const rest = strptime(cell.c_str(), format, &fields);
    if (rest == nullptr) continue;
    const int year = 1900 + fields.tm_year;
    const auto date = std::chrono::year(year) / (fields.tm_mon + 1) / fields.tm_mday;
    if (year < 1000 || !date.ok()) continue;  // %Y takes two digits too, and %d any day up to 31
    if (const auto seconds = read_time(rest))
      return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
             (*seconds + seconds_of(fields)) / 86'400;
  }
  return std::nullopt;
}

}  // namespace

DateReading read_date(std::string_view cell) {
  if (cell.size() < 4 || cell.size() > 50 || std::ranges::none_of(cell, is_digit)) return {};
  if (const std::size_t colon = cell.find(':'); colon == 1 || colon == 2) {
    const auto seconds = read_time(fmt::format(" {}", cell).c_str());
    return seconds ? DateReading{*seconds / 86'400, *seconds / 86'400, *seconds / 86'400} : DateReading();
  }
  if (cell.size() < 6) return {};
  // 1.2.10 is a version or a section. Dates that are written so have all six digits.
  if (cell.size() < 8 && cell.find('.') != std::string_view::npos) return {};
  const std::string text(cell);
  if (const auto days = read_with(text, kPlainFormats)) return {days, days, days};
  return {read_with(text, kDayFirstFormats), read_with(text, kMonthFirstFormats),
          read_with(text, kYearFirstFormats)};
}

}  // namespace qnag
