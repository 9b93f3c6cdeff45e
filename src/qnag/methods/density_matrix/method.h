#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// The whole mixed state: exact under noise, resets and conditions, while few qubits are held at once.
Offer assess_density_matrix(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
