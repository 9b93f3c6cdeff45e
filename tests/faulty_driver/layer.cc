// A layer for OpenCL's loader that makes a device misbehave. With FAIL_AFTER=N every launch from the Nth on
// fails, as on a card that is gone. With MISREAD set, the first number of every read is off by a little.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace {

const cl_icd_dispatch* driver = nullptr;
cl_icd_dispatch faulty;

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offsets,
              const size_t* threads, const size_t* block, cl_uint waits, const cl_event* events,
              cl_event* event) {
  static std::atomic<long> launches = 0;
  const char* const limit = std::getenv("FAIL_AFTER");
  if (limit != nullptr && launches++ >= std::strtol(limit, nullptr, 10)) return CL_OUT_OF_RESOURCES;
  return driver->clEnqueueNDRangeKernel(queue, kernel, axes, offsets, threads, block, waits, events, event);
}

cl_int read_back(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t bytes, void* to,
                 cl_uint waits, const cl_event* events, cl_event* event) {
  const cl_int status =
      driver->clEnqueueReadBuffer(queue, memory, blocks, offset, bytes, to, waits, events, event);
  if (std::getenv("MISREAD") != nullptr) *static_cast<double*>(to) += 1e-9;
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the loader looks for these names
extern "C" __attribute__((visibility("default"))) cl_int clGetLayerInfo(cl_layer_info name, size_t,
                                                                        void* value, size_t* size) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &kVersion, sizeof(kVersion));
  if (size != nullptr) *size = sizeof(kVersion);
  return CL_SUCCESS;
}

extern "C" __attribute__((visibility("default"))) cl_int clInitLayer(cl_uint entries,
                                                                     const cl_icd_dispatch* below,
                                                                     cl_uint* own_entries,
                                                                     const cl_icd_dispatch** own) {
  driver = below;
  faulty.clEnqueueNDRangeKernel = launch;
  faulty.clEnqueueReadBuffer = read_back;
  *own = &faulty;
  *own_entries = std::min<cl_uint>(entries, sizeof(faulty) / sizeof(void*));
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
