#pragma once

#include <cstdlib>
#include <string>

#include "qnag/base/error.h"
#include "qnag/methods/method.h"
#include "qnag/simulate/options.h"

namespace qnag::test {

/// The first device is a real GPU if there is one, and otherwise OpenCL on the CPU.
inline std::string test_device() {
  const char* const chosen = std::getenv("QNAG_TEST_DEVICE");
  return chosen != nullptr ? chosen : "gpu:0";
}

/// With QNAG_TEST_DEVICE=none, for a build that has no driver, the GPU's is not.
inline bool is_tested(const Method& method) { return method.place == Place::cpu || test_device() != "none"; }

inline SimulatorOptions simulator_for(const Method& method) {
  return {.method = std::string(method.name), .device = method.place == Place::gpu ? test_device() : "cpu"};
}

/// Returns 1 if the work ran, and 0 if it was refused as a task that its method cannot run.
template <class Work>
int unless_refused(const Work& work) {
  try {
    work();
    return 1;
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("the method ") == std::string_view::npos) throw;
    return 0;
  }
}

}  // namespace qnag::test
