#pragma once

// The little that qnag needs of CUDA and of OpenCL. A driver is loaded when it is first asked for its
// devices.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "qnag/base/error.h"

namespace qnag::gpu {

/// The address of memory on a device, or a compiled kernel.
using Handle = std::uintptr_t;

struct Argument {
  const void* value = nullptr;
  std::size_t bytes = 0;
};

struct Grid {
  std::size_t blocks = 0;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;
};

/// One device with one queue, on which work runs in order. A failed call throws DeviceError. One thread may
/// call at a time.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// The named kernels of the source. `defines` are as "NAME=value".
  virtual std::vector<Handle> build(const std::string& source, const std::vector<std::string>& defines,
                                    std::span<const char* const> names, std::size_t shared_bytes) = 0;

  /// Returns 0 if the device has too little memory left.
  virtual Handle allocate(std::size_t bytes) = 0;
  virtual void release(Handle memory) = 0;

  /// Once they return, the host's memory is free to use.
  virtual void write(Handle memory, std::size_t offset, std::span<const std::byte> from) = 0;
  virtual void read(Handle memory, std::size_t offset, std::span<std::byte> to) = 0;

  /// Copies are several times quicker while the host's memory is pinned. Returns whether it could be.
  virtual bool pin(std::span<std::byte> /*memory*/) { return false; }
  virtual void unpin(void* /*memory*/) {}

  virtual void launch(Handle kernel, const Grid& grid, std::span<const Argument> arguments) = 0;
  virtual void wait() = 0;
};

struct DeviceInfo {
  std::string name;
  std::string runtime;  ///< "CUDA" or "OpenCL"
  bool is_gpu = true;
  double memory_bytes = 0;
  double largest_buffer_bytes = 0;
  std::size_t shared_bytes = 0;  ///< for a block
  std::size_t most_threads = 0;
  std::function<std::unique_ptr<Runtime>()> open;
};

/// Each throws a DeviceError that says why, if it finds no device that it can use.
std::vector<DeviceInfo> cuda_devices();
std::vector<DeviceInfo> opencl_devices();

/// The first of these shared libraries that loads. It is never unloaded.
class Library {
 public:
  explicit Library(const std::vector<std::string>& names);

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;
  void* handle_ = nullptr;
};

/// A library's function that returns a status, of which 0 is success.
template <class Signature>
class Checked {
 public:
  using Describe = std::function<std::string(int status)>;

  Checked(const Library& library, const char* name, Describe describe)
      : unchecked(library.find<Signature>(name)), name_(name), describe_(std::move(describe)) {}

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    check(unchecked(arguments...));
  }

  void check(int status) const {
    if (status != 0) throw DeviceError(fmt::format("{} failed: {}", name_, describe_(status)));
  }

  Signature* const unchecked;

 private:
  const char* name_;
  Describe describe_;
};

}  // namespace qnag::gpu
