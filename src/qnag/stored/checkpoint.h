#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "qnag/base/json.h"
#include "qnag/optimize/state.h"

namespace qnag {

/// A job between two steps. Random streams are keyed by counters that the runs' states hold.
struct Checkpoint {
  Json settings;            ///< the request
  std::string fingerprint;  ///< of the inputs
  double seconds = 0;
  Json choices = Json::object();  ///< what `Session::work_out` has found, by name and number
  std::map<std::size_t, std::string>
      runs;  ///< the fields of each run that has begun, as JSON, by its number in the job
};

std::string checkpoint_text(const Checkpoint& checkpoint);

/// Throws an InputError for a damaged file or a newer format.
Checkpoint read_checkpoint(const std::filesystem::path& path);

/// `visit` shows a run's fields to the visitor that it is given.
using VisitFields = std::function<void(FieldVisitor&)>;
std::string store_fields(const VisitFields& visit);
void restore_fields(const std::string& stored, const VisitFields& visit);

}  // namespace qnag
