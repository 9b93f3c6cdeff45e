#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// For a static circuit of gates. The shifted states are the rows of a batch.
Program state_vector_tangents(const Circuit& circuit, Cost cost);

}  // namespace qnag
