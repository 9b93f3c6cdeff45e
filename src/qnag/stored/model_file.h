#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/learn/model.h"

namespace qnag {

/// model.json (docs/formats.md). It holds the model alone, its circuit included, so it does not depend on
/// how this version builds one.
Json model_to_json(const Model& model);
Model model_from_json(Json json, const std::string& source);

/// From a model file, or from the run folder that holds one.
Model load_model(const std::string& path);

}  // namespace qnag
