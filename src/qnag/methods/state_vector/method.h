#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// One pure state, with adjoint gradients: for a circuit with no noise on its gates.
Offer assess_state_vector(const CircuitTask& task, const Chooser& chooser);

}  // namespace qnag
