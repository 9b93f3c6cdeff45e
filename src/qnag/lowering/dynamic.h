#pragma once

// Rewrites of a circuit with resets, mid-circuit measurements, conditions or channels. Each keeps the
// expectations and drops the final measurements. The input must have no passive event.

#include <memory>
#include <optional>

#include "qnag/circuit/channel.h"

namespace qnag {

/// Of a reset, or of a measurement whose outcome nothing reads.
const std::shared_ptr<const Channel>& channel_of(Event::Kind kind);

/// Whether it has a channel that is not one of those.
bool has_other_noise(const Circuit& circuit);

/// With a channel for each such event. If it has no condition, it is then static.
Circuit with_channels(const Circuit& circuit);

/// Gates alone: each outcome and each discarded state moves to a new qubit, and conditions become controls.
/// There is none for a circuit with other noise, or one that would need too many qubits.
std::optional<Circuit> deferred(const Circuit& circuit);

/// For a static circuit, with no channel left: each becomes a unitary on its qubits and some new ones, whose
/// state says which Kraus operator acted. There is none if that takes more than `max_qubits`.
std::optional<Circuit> purified(const Circuit& circuit, int max_qubits);

}  // namespace qnag
