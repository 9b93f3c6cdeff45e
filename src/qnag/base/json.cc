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

// Builds a document in linear time. The library's own parser searches an ordered object for each key that it
// adds.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  Builder(Json& root, const std::string& source) : root_(root), source_(source) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    open_.back()->get_ref<Json::object_t&>().emplace_back(std::move(name), nullptr);
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view what = error.what();
    reject("{}: the file is damaged or is not JSON: {}", source_,
           printable(what.substr(what.find(']') + 2, 200)));
  }

 private:
  Json& next_place() {
    if (open_.empty()) return root_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : open_.back()->back();
  }
  bool add(Json value) {
    next_place() = std::move(value);
    return true;
  }
  bool open(Json empty) {
    constexpr std::size_t kMaxDepth = 100;
    if (open_.size() >= kMaxDepth) reject("{}: the JSON nests more than {} deep", source_, kMaxDepth);
    open_.push_back(&(next_place() = std::move(empty)));
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  const std::string& source_;
  std::vector<Json*> open_;
};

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
  Json document;
  Builder builder(document, source);
  Json::sax_parse(text, &builder);
  return document;
}

Json read_json(const std::filesystem::path& path) { return parse_json(read_text(path), path.string()); }

void require_format(const Json& stored, std::string_view kind, const std::string& source) {
  const bool is_kind =
      stored.is_object() && stored.contains("kind") && stored["kind"] == fmt::format("qnag {}", kind);
  if (!is_kind || !stored.contains("format") || !stored["format"].is_number_integer() ||
      stored["format"] < 1) {
    reject("{}: this is not a qnag {}", source, kind);
  }
  if (stored["format"] > kStoredFormat) {
    reject("{}: this {} has format {}, which is newer than this qnag reads ({}); upgrade qnag", source, kind,
           to_text(stored["format"]), kStoredFormat);
  }
}

}  // namespace qnag
