#pragma once

#include "qnag/methods/method.h"

namespace qnag {

/// State vectors on a GPU.
Assessment assess_gpu(const CircuitTask& task);
std::unique_ptr<Program> compile_gpu(const CircuitTask& task);

}  // namespace qnag
