#pragma once

#include <cstdint>

#include "qnag/circuit/noise.h"
#include "qnag/circuit/readout_errors.h"

namespace qnag {

enum class FinalMeasurements : std::uint8_t { made, ignored };

/// The circuit with a channel after each noisy gate (`place_noise.h`), and with no passive event. Each
/// measurement gets its qubit's readout error. Throws if the model does not fit the circuit
/// (`noise_checks.h`).
Circuit add_noise(Circuit circuit, const Noise& noise, FinalMeasurements final);

/// Each qubit's readout error, as it applies to expectations.
ReadoutErrors readout_errors_of(const Noise& noise, int qubits);

}  // namespace qnag
