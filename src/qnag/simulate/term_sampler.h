#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// For a program of samples with terms: its own term samplers, or else ones that misread its outcomes and
/// take each term's parity. The program must outlive them.
Maker<TermSampler> term_samplers(const Program& program);

}  // namespace qnag
