#pragma once

#include <filesystem>

#include "qnag/base/json.h"

namespace qnag {

/// Of result.json (docs/formats.md).
constexpr int kResultFormat = 2;

/// Throws an InputError for a damaged file or a newer format.
inline Json read_result(const std::filesystem::path& path) {
  Json result = read_json(path);
  require_format(result, "result", kResultFormat, path.string());
  return result;
}

/// The best run of a comparison, or else the result itself.
inline const Json& best_run_of(const Json& result) {
  return result.contains("runs") ? result.at("runs").at(result.at("best_run").get<std::size_t>()) : result;
}
const Json& best_run_of(const Json&& result) = delete;  // the reference would dangle

}  // namespace qnag
