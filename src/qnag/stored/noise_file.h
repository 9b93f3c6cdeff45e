#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/circuit/noise.h"

namespace qnag {

Noise noise_from_json(const Json& json, const std::string& source);

/// What `--noise` takes: rates, the JSON of a model, or the path of its file.
Noise read_noise(const std::string& given);

}  // namespace qnag
