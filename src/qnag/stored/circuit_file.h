#pragma once

#include <string>

#include "qnag/base/json.h"
#include "qnag/circuit/circuit.h"

namespace qnag {

/// A circuit with all that qnag knows of it.
Json circuit_to_json(const Circuit& circuit);
Circuit circuit_from_json(const Json& json, const std::string& source);

/// The text whose hash a checkpoint holds, so it must never change.
std::string fingerprinted_text(const Circuit& circuit);

}  // namespace qnag
