#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/circuit/noise.h"

namespace qnag {

Noise noise_from_json(const Json& json, const std::string& source);

/// For the text of noise that a model or a checkpoint of format 1 or 2 holds, so that it lands as it did
/// then.
std::string noise_as_written(const std::string& text);

/// What `--noise` takes: rates, the JSON of a model, or the path of its file.
Noise read_noise(const std::string& given);

}  // namespace qnag
