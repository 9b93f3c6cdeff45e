#pragma once

// Whether a noise model does to a circuit what its user can have meant.

#include <span>
#include <string>
#include <vector>

#include "qnag/lowering/add_noise.h"

namespace qnag {

/// Throws if the noise is a device's that lacks one of these gates, if a rule names one that it does not fit,
/// or if rules name gates and the circuit has an exact evolution, which has none.
void require_noise_fits(const Circuit& circuit, std::span<const NamedGate> gates, const Noise& noise);

/// For a model that does nothing to this circuit, and for each part that seems to miss it by mistake. Either
/// may be meant for another circuit, so neither is refused.
std::vector<std::string> noise_warnings(const Circuit& circuit, const Noise& noise, FinalMeasurements final);

}  // namespace qnag
