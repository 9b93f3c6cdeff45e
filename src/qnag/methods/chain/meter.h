#pragma once

#include "qnag/methods/meter.h"

namespace qnag::chain {

/// Shots of expectations, drawn qubit by qubit. The circuit has no noise.
std::unique_ptr<Meter> make_meter(const SharedExperiment& experiment);

}  // namespace qnag::chain
