#pragma once

#include "qnag/methods/gpu/context.h"

namespace qnag::gpu {

/// Runs a circuit with every kind of turn, over several tiles and passes, here and on the CPU. Throws an
/// InputError if their values or gradients differ.
void require_agreement(GpuContext& context, Precision precision);

}  // namespace qnag::gpu
