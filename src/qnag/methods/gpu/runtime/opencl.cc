#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <bit>

#include "qnag/base/text.h"
#include "qnag/methods/gpu/runtime/runtime.h"

namespace qnag::gpu {
namespace {

constexpr cl_int kNoPlatform = -1001;  // from the loader, when no driver is installed

struct Loader {
  Library library{{"libOpenCL.so.1"}};
  std::function<std::string(int)> describe = [](int status) {
    return fmt::format("OpenCL error {}", status);
  };
  Checked<decltype(clGetPlatformIDs)> platforms{library, "clGetPlatformIDs", describe};
  Checked<decltype(clGetDeviceIDs)> devices{library, "clGetDeviceIDs", describe};
  Checked<decltype(clGetDeviceInfo)> device_info{library, "clGetDeviceInfo", describe};
  Checked<decltype(clCreateContext)> create_context{library, "clCreateContext", describe};
  Checked<decltype(clCreateCommandQueue)> create_queue{library, "clCreateCommandQueue", describe};
  Checked<decltype(clCreateProgramWithSource)> create_program{library, "clCreateProgramWithSource", describe};
  Checked<decltype(clBuildProgram)> build{library, "clBuildProgram", describe};
  Checked<decltype(clGetProgramBuildInfo)> build_info{library, "clGetProgramBuildInfo", describe};
  Checked<decltype(clCreateKernel)> create_kernel{library, "clCreateKernel", describe};
  Checked<decltype(clCreateBuffer)> create_buffer{library, "clCreateBuffer", describe};
  Checked<decltype(clReleaseMemObject)> release{library, "clReleaseMemObject", describe};
  Checked<decltype(clEnqueueWriteBuffer)> write{library, "clEnqueueWriteBuffer", describe};
  Checked<decltype(clEnqueueReadBuffer)> read{library, "clEnqueueReadBuffer", describe};
  Checked<decltype(clSetKernelArg)> set_argument{library, "clSetKernelArg", describe};
  Checked<decltype(clEnqueueNDRangeKernel)> launch{library, "clEnqueueNDRangeKernel", describe};
  Checked<decltype(clFinish)> wait{library, "clFinish", describe};
};

const Loader& loader() {
  static const Loader loaded;
  return loaded;
}

// These functions return what they make, and give their status through a last argument.
template <class Signature, class... Arguments>
auto make(const Checked<Signature>& create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto made = create.unchecked(arguments..., &status);
  create.check(status);
  return made;
}

// `ask(room, text, size)` is one of the functions that describe something.
template <class Ask>
std::string text_from(const Ask& ask) {
  std::size_t size = 0;
  ask(0, nullptr, &size);
  std::string text(size, '\0');
  ask(size, text.data(), nullptr);
  return std::string(trim(text.c_str()));
}

template <class Value>
Value property(cl_device_id device, cl_device_info which) {
  Value value{};
  loader().device_info(device, which, sizeof(value), &value, nullptr);
  return value;
}

class OpenClRuntime final : public Runtime {
 public:
  explicit OpenClRuntime(cl_device_id device)
      : device_(device),
        context_(make(loader().create_context, nullptr, 1U, &device_, nullptr, nullptr)),
        queue_(make(loader().create_queue, context_, device_, cl_command_queue_properties{})) {}

  std::vector<Handle> build(const std::string& source, const std::vector<std::string>& defines,
                            std::span<const char* const> names, std::size_t /*shared_bytes*/) override {
    const char* text = source.c_str();
    cl_program program = make(loader().create_program, context_, 1U, &text, nullptr);
    std::string options = "-w";  // a driver may print its warnings
    for (const std::string& define : defines) options += " -D" + define;
    if (loader().build.unchecked(program, 1, &device_, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      throw DeviceError("OpenCL could not compile the kernels: " +
                        text_from([&](std::size_t room, char* log, std::size_t* size) {
                          loader().build_info(program, device_, CL_PROGRAM_BUILD_LOG, room, log, size);
                        }));
    }
    std::vector<Handle> kernels;
    for (const char* name : names)
      kernels.push_back(std::bit_cast<Handle>(make(loader().create_kernel, program, name)));
    return kernels;
  }

  Handle allocate(std::size_t bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem memory = loader().create_buffer.unchecked(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE) return 0;
    loader().create_buffer.check(status);
    return std::bit_cast<Handle>(memory);
  }

  void release(Handle memory) override { loader().release(std::bit_cast<cl_mem>(memory)); }

  void write(Handle memory, std::size_t offset, std::span<const std::byte> from) override {
    loader().write(queue_, std::bit_cast<cl_mem>(memory), CL_TRUE, offset, from.size(), from.data(), 0U,
                   nullptr, nullptr);
  }

  void read(Handle memory, std::size_t offset, std::span<std::byte> to) override {
    loader().read(queue_, std::bit_cast<cl_mem>(memory), CL_TRUE, offset, to.size(), to.data(), 0U, nullptr,
                  nullptr);
  }

  void launch(Handle kernel, const Grid& grid, std::span<const Argument> arguments) override {
    auto* const function = std::bit_cast<cl_kernel>(kernel);
    for (cl_uint i = 0; i < arguments.size(); ++i)
      loader().set_argument(function, i, arguments[i].bytes, arguments[i].value);
    const std::size_t threads = grid.threads;
    const std::size_t all_threads = grid.blocks * threads;
    loader().launch(queue_, function, 1U, nullptr, &all_threads, &threads, 0U, nullptr, nullptr);
  }

  void wait() override { loader().wait(queue_); }

 private:
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
};

DeviceInfo describe_device(cl_device_id device) {
  const auto type = property<cl_device_type>(device, CL_DEVICE_TYPE);
  return {
      .name = text_from([&](std::size_t room, char* name, std::size_t* size) {
        loader().device_info(device, CL_DEVICE_NAME, room, name, size);
      }),
      .runtime = "OpenCL",
      .is_gpu = (type & CL_DEVICE_TYPE_CPU) == 0,
      .memory_bytes = static_cast<double>(property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      .largest_buffer_bytes = static_cast<double>(property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      .shared_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .most_threads = property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .open = [device] { return std::make_unique<OpenClRuntime>(device); }};
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int status = loader().devices.unchecked(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  loader().devices.check(status);
  std::vector<cl_device_id> devices(count);
  loader().devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

}  // namespace

std::vector<DeviceInfo> opencl_devices() {
  cl_uint count = 0;
  const cl_int status = loader().platforms.unchecked(0, nullptr, &count);
  if (status == kNoPlatform || (status == CL_SUCCESS && count == 0))
    throw DeviceError("no driver is installed");
  loader().platforms.check(status);
  std::vector<cl_platform_id> platforms(count);
  loader().platforms(count, platforms.data(), nullptr);
  std::vector<DeviceInfo> usable;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id device : devices_of(platform)) {
      // Angles and sums are doubles in either precision.
      if (property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0)
        usable.push_back(describe_device(device));
    }
  }
  if (usable.empty()) throw DeviceError("no device has double precision");
  return usable;
}

}  // namespace qnag::gpu
