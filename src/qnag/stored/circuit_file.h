#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/circuit/transform.h"

namespace qnag {

/// A circuit with all that qnag knows of it.
Json circuit_to_json(const Circuit& circuit);
Circuit circuit_from_json(const Json& json, const std::string& source);

/// Complex numbers as pairs of a real and an imaginary part.
Json amplitudes_to_json(const Amplitudes& amplitudes);
std::shared_ptr<const Amplitudes> amplitudes_from_json(const Json& pairs);

/// The text whose hash a checkpoint holds, so it must never change.
std::string fingerprinted_text(const Circuit& circuit);

}  // namespace qnag
