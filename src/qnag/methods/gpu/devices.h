#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/precision.h"
#include "qnag/methods/gpu/runtime/runtime.h"

namespace qnag::gpu {

class GpuContext;

struct DeviceList {
  std::vector<DeviceInfo> devices;    ///< "gpu:N" is number N; real GPUs come first
  std::vector<std::string> absences;  ///< why a runtime has none
};

/// It loads the drivers, once.
const DeviceList& device_list();

/// Throws unless the name is "cpu", "gpu", or "gpu:" and a number. It loads no driver.
void require_device_name(std::string_view name);

/// The number of the device with this name. Throws an InputError that says why there is none.
std::size_t find_device(std::string_view name);

/// As in "gpu:0 (NVIDIA H100, CUDA)".
std::string device_label(std::size_t number);

/// On first use it compiles the kernels, and throws unless they agree with the CPU on a small circuit.
GpuContext& open_context(std::size_t number, Precision precision);

}  // namespace qnag::gpu
