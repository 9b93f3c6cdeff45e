#pragma once

// Transforms as gates, global phase and all, for what knows only gates: noise, shift rules, a GPU and
// OpenQASM.

#include <optional>
#include <string>

#include "qnag/circuit/transform.h"

namespace qnag {

/// Completes "it cannot be written as gates, since".
std::optional<std::string> why_not_gates(const ExprGraph& angles, const Transform& transform);

/// A gate is appended as it is. It throws for a transform that cannot be written.
void append_as_gates(const Operation& operation, Circuit& circuit);

Circuit as_gates(Circuit circuit);
bool can_be_gates(const Circuit& circuit);

}  // namespace qnag
