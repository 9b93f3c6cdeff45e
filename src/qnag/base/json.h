#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/error.h"

namespace qnag {

/// Keeps keys in order. Doubles are written so that they read back exactly; one that is not finite, as null.
using Json = nlohmann::ordered_json;

/// On one line, or indented with each list of numbers on one line.
std::string to_text(const Json& json, bool indented = false);

/// An object from names that are known to differ, built in linear time.
Json named_values(const std::vector<std::string>& names, const std::vector<double>& values);

Json parse_json(std::string_view text, const std::string& source);
Json read_json(const std::filesystem::path& path);

/// The format in which every kind of file is stored.
constexpr int kStoredFormat = 3;

/// Throws unless `stored` is a qnag file of this kind, in that format or an earlier one.
void require_format(const Json& stored, std::string_view kind, const std::string& source);

/// Calls `read`, and reports a missing key or a wrong type in it as damage to the file.
template <class Read>
auto read_fields(const std::string& source, const Read& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    reject("{}: the file is damaged: {}", source, error.what());
  }
}

}  // namespace qnag
