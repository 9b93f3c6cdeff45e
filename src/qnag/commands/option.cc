// Values go into a request's fields from the command's words, and from JSON.

#include "qnag/commands/option.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <type_traits>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/commands/request_file.h"
#include "qnag/methods/draws.h"
#include "qnag/stored/input_object.h"
#include "qnag/stored/noise_file.h"

namespace qnag {
namespace {

template <class... Types>
bool is_one_of(const Option& option) {
  return (std::holds_alternative<Types*>(option.field) || ...);
}

Json number_of(std::string_view text, const Option& option) {
  if (std::uint64_t whole = 0; !text.empty()) {
    const auto [end, status] = std::from_chars(&text.front(), &text.back() + 1, whole);
    if (status == std::errc() && end == &text.back() + 1) return whole;
  }
  const auto number = parse_number(text);
  if (!number) reject("{} is {}, which is not a number", option.flag, quote(text));
  return *number == std::floor(*number) && std::abs(*number) < 1e18 ? Json(static_cast<std::int64_t>(*number))
                                                                    : Json(*number);
}

struct Reader {
  const Option& option;
  const Json& value;

  template <class T>
  void operator()(T* field) const {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const double number = value.get<double>();
      if (number != std::floor(number)) reject("{} is {}, but must be a whole number", option.flag, number);
      const bool fits = value.is_number_unsigned()  ? std::in_range<T>(value.get<std::uint64_t>())
                        : value.is_number_integer() ? std::in_range<T>(value.get<std::int64_t>())
                                                    : false;
      if (!fits) {
        reject("{} is {}, but must be a whole number from {} to {}", option.flag, to_text(value),
               std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
      }
    }
    value.get_to(*field);
  }
  template <class T>
  void operator()(std::optional<T>* field) const {
    (*this)(&field->emplace());
  }
  void operator()(Source* source) const {
    *source =
        value.is_string() ? Source{value} : Source{value.at("name"), value.at("text").get<std::string>()};
    if (source->text) source->object = object_from_text(*source->text, source->path);
  }
  void operator()(std::optional<bool>* answer) const {
    *answer = value.is_boolean() ? value.get<bool>() : is_first_of("yes", "no");
  }
  void operator()(Noise* noise) const { *noise = read_noise(value.get<std::string>()); }
  void operator()(Precision* precision) const {
    *precision = is_first_of("double", "single") ? Precision::double_ : Precision::single;
  }
  void operator()(CaseRule* rule) const { *rule = parse_case_rule(value); }
  void operator()(Shots* shots) const {
    const std::string text = value.is_string() ? value.get<std::string>() : to_text(value);
    const bool may_grow = option.trait == Option::kMayBeAuto;
    shots->grow = may_grow && text == "auto";
    const double count = parse_number(text).value_or(0);
    if (!shots->grow && (count < 1 || count > kMaxShots || count != std::floor(count)))
      reject("--shots is {}, but must be a whole number from 1 to 1e12{}", quote(text),
             may_grow ? ", or auto" : "");
    shots->count = static_cast<std::uint64_t>(count);
  }

  [[nodiscard]] bool is_first_of(const char* first, const char* second) const {
    if (value != first && value != second)
      reject("{} is {}, but must be {} or {}", option.flag, quote(value.get<std::string>()), first, second);
    return value == first;
  }
};

struct Writer {
  template <class T>
  Json operator()(T* field) const {
    return *field;
  }
  template <class T>
  Json operator()(std::optional<T>* field) const {
    return *field ? (*this)(&**field) : Json();
  }
  Json operator()(Source* source) const {
    if (!source->text && !source->object) return source->path;
    return {{"name", source->path}, {"text", source->text ? *source->text : object_to_text(*source->object)}};
  }
  Json operator()(std::optional<bool>* answer) const {
    return !*answer ? Json() : Json(**answer ? "yes" : "no");
  }
  Json operator()(Noise* noise) const { return noise->text; }
  Json operator()(Precision* precision) const {
    return *precision == Precision::single ? "single" : "double";
  }
  Json operator()(CaseRule* rule) const {
    return *rule == CaseRule::ask ? Json() : Json(*rule == CaseRule::fold ? "fold" : "keep");
  }
  Json operator()(Shots* shots) const {
    return shots->grow ? Json("auto") : shots->count > 0 ? Json(shots->count) : Json();
  }
};

}  // namespace

std::string Option::key() const {
  std::string name = flag.substr(flag.find_first_not_of('-'));
  std::ranges::replace(name, '-', '_');
  return name;
}

void Option::read_words(const std::vector<std::string>& words) const {
  if (is_one_of<bool>(*this)) return option_from_json(*this, true);
  if (trait == kRepeatable) return option_from_json(*this, words);
  const std::string& word = words.back();
  if (word.empty()) reject("{} is empty", flag);
  Json value;
  if (is_one_of<std::vector<std::string>, Vector>(*this)) {
    for (const std::string_view part : split(word, ','))
      value.push_back(is_one_of<Vector>(*this) ? number_of(part, *this) : Json(part));
  } else if (is_one_of<std::int64_t, std::uint64_t, std::optional<int>, std::optional<std::int64_t>,
                       std::optional<double>>(*this)) {
    value = number_of(trim(word), *this);
  } else {
    value = word;
  }
  option_from_json(*this, value);
}

Json option_to_json(const Option& option) { return std::visit(Writer{}, option.field); }

void option_from_json(const Option& option, const Json& value) {
  if (value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty())) return;
  try {
    std::visit(Reader{option, value}, option.field);
  } catch (const Json::exception&) {
    reject("{} cannot be {}", option.key(), to_text(value));
  }
}

}  // namespace qnag
