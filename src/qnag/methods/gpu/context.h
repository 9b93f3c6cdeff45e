#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "qnag/base/precision.h"
#include "qnag/methods/gpu/plan.h"
#include "qnag/methods/gpu/runtime/runtime.h"

namespace qnag::gpu {

enum class Kernel : std::uint8_t {
  forward_pass,
  backward_pass,
  measure_pass,
  apply_pass,
  multiply_rows,
  find_half_angles,
  add_up_rows,
  add_up_probabilities,
  pick_probabilities,
};

/// The largest tile that the device has the threads and the shared memory for.
Shape shape_for(const DeviceInfo& device, Precision precision);

/// If the device cannot hold this many states of this size, as in "needs 2 GiB in one piece, but may use 1
/// GiB".
std::optional<std::string> reason_to_refuse(const DeviceInfo& device, double state_bytes, double states);

/// The kernels as one text, and what it must be compiled with.
std::string kernel_source();
std::vector<std::string> kernel_defines(const Shape& shape);

/// An open device with the kernels built for one shape. Any thread may use it.
class GpuContext {
 public:
  /// `label` names it in messages.
  GpuContext(std::string label, const DeviceInfo& device, const Shape& shape);

  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Calls `work(runtime)`, one thread at a time, and names this card in a DeviceError.
  void use(const std::function<void(Runtime&)>& work);

  /// Each argument must have the very type that the kernel declares, with a Handle for a pointer.
  template <class... Arguments>
  void launch(Kernel kernel, std::size_t blocks, const Arguments&... arguments) {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...));
    launch_with(kernel, blocks, std::array{Argument{&arguments, sizeof(Arguments)}...});
  }

  /// For a kernel with a thread for each of `count` numbers.
  template <class... Arguments>
  void launch_for_each(Kernel kernel, Index count, const Arguments&... arguments) {
    launch(kernel, (count + shape_.threads() - 1) / shape_.threads(), count, arguments...);
  }

 private:
  void launch_with(Kernel kernel, std::size_t blocks, std::span<const Argument> arguments);

  std::string label_;
  DeviceInfo device_;
  Shape shape_;
  int process_;
  std::mutex mutex_;
  std::unique_ptr<Runtime> runtime_;
  std::vector<Handle> kernels_;
};

/// Memory on a card, which must outlive it.
class Memory {
 public:
  explicit Memory(GpuContext& context, std::size_t bytes = 0);

  template <class T>
  Memory(GpuContext& context, const std::vector<T>& contents) : Memory(context) {
    assign(contents);
  }

  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  [[nodiscard]] Handle operator*() const { return handle_; }

  /// If it must grow, its contents are lost. Throws an InputError if the card has too little left.
  void reserve(std::size_t bytes);

  template <class T>
  void assign(const std::vector<T>& contents) {
    reserve(contents.size() * sizeof(T));
    write_bytes(0, std::as_bytes(std::span(contents)));
  }

  /// Numbers from the `first` on.
  void write(std::size_t first, std::span<const double> from) {
    write_bytes(first * sizeof(double), std::as_bytes(from));
  }
  void read(std::size_t first, std::span<double> to) const;

 private:
  void write_bytes(std::size_t offset, std::span<const std::byte> from);

  GpuContext& context_;
  Handle handle_ = 0;
  std::size_t bytes_ = 0;
};

/// Keeps some of the host's memory pinned, where the card can, for as long as it lives.
class Pin {
 public:
  Pin(GpuContext& context, std::span<double> memory);
  ~Pin();
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;

 private:
  GpuContext& context_;
  void* pinned_ = nullptr;
};

}  // namespace qnag::gpu
