#pragma once

#include <cstdint>
#include <memory>

#include "qnag/simulate/circuit_function.h"

namespace qnag::python {

/// A compiled JAX program names a function by a number, which finds it for as long as it lives.
std::int64_t register_function(const std::shared_ptr<CircuitFunction>& function);

/// The handler that XLA's foreign function interface calls.
void* xla_handler();

}  // namespace qnag::python
