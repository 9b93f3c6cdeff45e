#include "qnag/base/json.h"

#include <algorithm>

#include "qnag/base/files.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

void append_indented(const Json& json, std::size_t depth, std::string& text) {
  if (!json.is_structured() || json.empty() ||
      (json.is_array() && std::ranges::none_of(json, &Json::is_structured))) {
    text += to_text(json);
    return;
  }
  text += json.is_array() ? "[" : "{";
  for (auto item = json.begin(); item != json.end(); ++item) {
    text += (item == json.begin() ? "\n" : ",\n") + std::string(depth + 1, ' ');
    if (json.is_object()) text += to_text(item.key()) + ": ";
    append_indented(*item, depth + 1, text);
  }
  text += "\n" + std::string(depth, ' ') + (json.is_array() ? "]" : "}");
}

}  // namespace

std::string to_text(const Json& json, bool indented) {
  if (!indented) return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string text;
  append_indented(json, 0, text);
  return text + "\n";
}

Json named_values(const std::vector<std::string>& names, const std::vector<double>& values) {
  Json::object_t object;
  object.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) object.emplace_back(names[i], values[i]);
  return object;
}

Json parse_json(std::string_view text, const std::string& source) {
  constexpr int kMostDepth = 100;
  try {
    return Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
      if (depth > kMostDepth) reject("{}: the JSON nests more than {} deep", source, kMostDepth);
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    reject("{}: the file is damaged or is not JSON: {}", source,
           printable(what.substr(what.find(']') + 2, 200)));
  }
}

Json read_json(const std::filesystem::path& path) { return parse_json(read_text(path), path.string()); }

void require_format(const Json& stored, std::string_view kind, int newest, const std::string& source) {
  const bool is_kind =
      stored.is_object() && stored.contains("kind") && stored["kind"] == fmt::format("qnag {}", kind);
  if (!is_kind || !stored.contains("format") || !stored["format"].is_number_integer() ||
      stored["format"] < 1) {
    reject("{}: this is not a qnag {}", source, kind);
  }
  if (stored["format"] > newest) {
    reject("{}: this {} has format {}, which is newer than this qnag reads ({}); upgrade qnag", source, kind,
           to_text(stored["format"]), newest);
  }
}

}  // namespace qnag
