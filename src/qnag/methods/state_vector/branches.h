#pragma once

#include "qnag/methods/sampler.h"
#include "qnag/methods/state_vector/state_vector.h"

namespace qnag {

/// Runs a circuit with no inputs and no channels, splitting the shots wherever a measurement or a reset can
/// go more than one way. Each branch that gets a shot is simulated once, and ends by measuring `basis`.
void sample_branches(const Circuit& circuit, const Kernels& kernels, std::uint64_t shots, const Pauli& basis,
                     Random& random, const TallyShots& tally);

}  // namespace qnag
