#pragma once

#include <cstdlib>
#include <string>

#include "qnag/methods/method.h"
#include "qnag/simulate/options.h"

namespace qnag::test {

/// The first device is a real GPU if there is one, and otherwise OpenCL on the CPU.
inline std::string test_device() {
  const char* const chosen = std::getenv("QNAG_TEST_DEVICE");
  return chosen != nullptr ? chosen : "gpu:0";
}

/// With QNAG_TEST_DEVICE=none, for a build that has no driver, the GPU's is not.
inline bool is_tested(const Method& method) { return !method.runs_on_gpu || test_device() != "none"; }

inline SimulatorOptions simulator_for(const Method& method) {
  return {.method = std::string(method.name), .device = method.runs_on_gpu ? test_device() : "cpu"};
}

}  // namespace qnag::test
