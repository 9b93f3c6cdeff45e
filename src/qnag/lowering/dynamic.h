#pragma once

// Two forms of a circuit with resets, mid-circuit measurements or conditions, which keep its expectations.
// Neither has its final measurements. The circuit has no passive event.

#include <memory>
#include <optional>

#include "qnag/circuit/channel.h"

namespace qnag {

/// Of a reset, or of a measurement whose outcome nothing reads.
std::shared_ptr<const Channel> channel_of(Event::Kind kind);

/// With a channel for each such event. If it has no condition, it is then static.
Circuit with_channels(const Circuit& circuit);

/// Gates alone: each outcome and each discarded state moves to a new qubit, and conditions become controls.
/// There is none for a circuit with noise, or one that would need too many qubits.
std::optional<Circuit> deferred(const Circuit& circuit);

}  // namespace qnag
