// NVIDIA's driver, with NVRTC to compile the kernels. The few declarations that it takes are here, so that
// building needs no CUDA toolkit.

#include <algorithm>
#include <bit>

#include "qnag/methods/gpu/runtime/runtime.h"

namespace qnag::gpu {
namespace {

using Opaque = void*;  // a context, module, function, stream or program

constexpr int kOutOfMemory = 2;
// Attributes of a device, and then one of a function.
constexpr int kMaxThreadsABlock = 1;
constexpr int kMajorCapability = 75;
constexpr int kMinorCapability = 76;
constexpr int kMaxSharedBytesABlock = 97;
constexpr int kMaxDynamicSharedBytes = 8;

struct Driver {
  Library library{{"libcuda.so.1"}};
  std::function<std::string(int)> describe =
      [find_text = library.find<int(int, const char**)>("cuGetErrorString")](int status) {
        const char* text = nullptr;
        find_text(status, &text);
        return text != nullptr ? std::string(text) : fmt::format("status {}", status);
      };
  Checked<int(unsigned)> init{library, "cuInit", describe};
  Checked<int(int*)> count{library, "cuDeviceGetCount", describe};
  Checked<int(int*, int)> device{library, "cuDeviceGet", describe};
  Checked<int(char*, int, int)> name{library, "cuDeviceGetName", describe};
  Checked<int(std::size_t*, int)> memory{library, "cuDeviceTotalMem_v2", describe};
  Checked<int(int*, int, int)> get_attribute{library, "cuDeviceGetAttribute", describe};
  Checked<int(Opaque*, int)> retain_context{library, "cuDevicePrimaryCtxRetain", describe};
  Checked<int(Opaque)> push_context{library, "cuCtxPushCurrent_v2", describe};
  Checked<int(Opaque*)> pop_context{library, "cuCtxPopCurrent_v2", describe};
  Checked<int(Opaque*, const void*)> load_module{library, "cuModuleLoadData", describe};
  Checked<int(Opaque*, Opaque, const char*)> function{library, "cuModuleGetFunction", describe};
  Checked<int(Opaque, int, int)> set_attribute{library, "cuFuncSetAttribute", describe};
  Checked<int(Handle*, std::size_t)> allocate{library, "cuMemAlloc_v2", describe};
  Checked<int(Handle)> release{library, "cuMemFree_v2", describe};
  Checked<int(Handle, const void*, std::size_t)> write{library, "cuMemcpyHtoD_v2", describe};
  Checked<int(void*, Handle, std::size_t)> read{library, "cuMemcpyDtoH_v2", describe};
  Checked<int(Opaque, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Opaque,
              const void**, void**)>
      launch{library, "cuLaunchKernel", describe};
  Checked<int(void*, std::size_t, unsigned)> pin{library, "cuMemHostRegister_v2", describe};
  Checked<int(void*)> unpin{library, "cuMemHostUnregister", describe};
  Checked<int(Opaque)> wait{library, "cuStreamSynchronize", describe};

  [[nodiscard]] int attribute(int which, int of_device) const {
    int value = 0;
    get_attribute(&value, which, of_device);
    return value;
  }
};

struct Compiler {
  Library library{{"libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"}};
  std::function<std::string(int)> describe = library.find<const char*(int)>("nvrtcGetErrorString");
  Checked<int(Opaque*, const char*, const char*, int, const char**, const char**)> create{
      library, "nvrtcCreateProgram", describe};
  Checked<int(Opaque, int, const char**)> compile{library, "nvrtcCompileProgram", describe};
  Checked<int(Opaque, std::size_t*)> log_size{library, "nvrtcGetProgramLogSize", describe};
  Checked<int(Opaque, char*)> log{library, "nvrtcGetProgramLog", describe};
  Checked<int(Opaque, std::size_t*)> code_size{library, "nvrtcGetCUBINSize", describe};
  Checked<int(Opaque, char*)> code{library, "nvrtcGetCUBIN", describe};
  Checked<int(Opaque*)> destroy{library, "nvrtcDestroyProgram", describe};

  [[nodiscard]] std::string machine_code(const std::string& source,
                                         const std::vector<std::string>& options) const {
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), &std::string::c_str);
    Opaque program = nullptr;
    create(&program, source.c_str(), "qnag.cu", 0, nullptr, nullptr);
    const bool failed = compile.unchecked(program, static_cast<int>(words.size()), words.data()) != 0;
    std::size_t size = 0;
    (failed ? log_size : code_size)(program, &size);
    std::string output(size, '\0');
    (failed ? log : code)(program, output.data());
    destroy(&program);
    if (failed) throw DeviceError(fmt::format("NVRTC could not compile the kernels: {}", output.c_str()));
    return output;
  }
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

const Compiler& compiler() {
  static const Compiler loaded;
  return loaded;
}

// The calling thread gets its own context back afterwards, so a framework in the same process is not
// disturbed.
class InContext {
 public:
  explicit InContext(Opaque context) { driver().push_context(context); }
  ~InContext() { driver().pop_context.unchecked(nullptr); }  // it cannot fail after a push
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
};

class CudaRuntime final : public Runtime {
 public:
  explicit CudaRuntime(int device) : device_(device) { driver().retain_context(&context_, device); }

  std::vector<Handle> build(const std::string& source, const std::vector<std::string>& defines,
                            std::span<const char* const> names, std::size_t shared_bytes) override {
    std::vector<std::string> options = {fmt::format("--gpu-architecture=sm_{}{}",
                                                    driver().attribute(kMajorCapability, device_),
                                                    driver().attribute(kMinorCapability, device_))};
    for (const std::string& define : defines) options.push_back("-D" + define);
    const InContext in_context(context_);
    Opaque module = nullptr;
    driver().load_module(&module, compiler().machine_code(source, options).c_str());
    std::vector<Handle> kernels;
    for (const char* name : names) {
      Opaque function = nullptr;
      driver().function(&function, module, name);
      driver().set_attribute(function, kMaxDynamicSharedBytes, static_cast<int>(shared_bytes));
      kernels.push_back(reinterpret_cast<Handle>(function));
    }
    return kernels;
  }

  Handle allocate(std::size_t bytes) override {
    const InContext in_context(context_);
    Handle memory = 0;
    const int status = driver().allocate.unchecked(&memory, bytes);
    if (status == kOutOfMemory) return 0;
    driver().allocate.check(status);
    return memory;
  }

  void release(Handle memory) override {
    const InContext in_context(context_);
    driver().release(memory);
  }

  void write(Handle memory, std::size_t offset, std::span<const std::byte> from) override {
    const InContext in_context(context_);
    driver().write(memory + offset, from.data(), from.size());
  }

  void read(Handle memory, std::size_t offset, std::span<std::byte> to) override {
    const InContext in_context(context_);
    driver().read(to.data(), memory + offset, to.size());
  }

  bool pin(std::span<std::byte> memory) override {
    const InContext in_context(context_);
    return driver().pin.unchecked(memory.data(), memory.size(), 0U) == 0;
  }

  void unpin(void* memory) override {
    const InContext in_context(context_);
    driver().unpin(memory);
  }

  void launch(Handle kernel, const Grid& grid, std::span<const Argument> arguments) override {
    std::vector<const void*> values(arguments.size());
    std::ranges::transform(arguments, values.begin(), &Argument::value);
    const InContext in_context(context_);
    driver().launch(std::bit_cast<Opaque>(kernel), static_cast<unsigned>(grid.blocks), 1U, 1U, grid.threads,
                    1U, 1U, static_cast<unsigned>(grid.shared_bytes), nullptr, values.data(), nullptr);
  }

  void wait() override {
    const InContext in_context(context_);
    driver().wait(nullptr);
  }

 private:
  int device_;
  Opaque context_ = nullptr;
};

DeviceInfo describe_device(int device) {
  char name[256] = {};
  driver().name(name, static_cast<int>(sizeof(name) - 1), device);
  std::size_t bytes = 0;
  driver().memory(&bytes, device);
  return {.name = name,
          .runtime = "CUDA",
          .memory_bytes = static_cast<double>(bytes),
          .largest_buffer_bytes = static_cast<double>(bytes),
          .shared_bytes = static_cast<std::size_t>(driver().attribute(kMaxSharedBytesABlock, device)),
          .most_threads = static_cast<std::size_t>(driver().attribute(kMaxThreadsABlock, device)),
          .open = [device] { return std::make_unique<CudaRuntime>(device); }};
}

}  // namespace

std::vector<DeviceInfo> cuda_devices() {
  driver().init(0U);
  compiler();
  int count = 0;
  driver().count(&count);
  std::vector<DeviceInfo> devices;
  for (int number = 0; number < count; ++number) {
    int device = 0;
    driver().device(&device, number);
    devices.push_back(describe_device(device));
  }
  if (devices.empty()) throw DeviceError("the driver has no device");
  return devices;
}

}  // namespace qnag::gpu
