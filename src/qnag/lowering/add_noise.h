#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "qnag/circuit/misreadings.h"
#include "qnag/circuit/noise.h"

namespace qnag {

enum class FinalMeasurements : std::uint8_t { made, ignored };

/// The circuit with a channel after each noisy gate as it was written, and with no passive event. Wider gates
/// are broken up first. Each measurement gets its qubit's misreading.
Circuit add_noise(Circuit circuit, const Noise& noise, FinalMeasurements final);

/// Those that change expectations.
Misreadings misreadings_of(const Noise& noise, int qubits);

/// A warning, if the noise is a device's and the circuit has gates that the device lacks.
std::optional<std::string> gates_off_device(const Circuit& circuit, const Noise& noise);

}  // namespace qnag
