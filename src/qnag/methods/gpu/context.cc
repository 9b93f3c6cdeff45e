#include "qnag/methods/gpu/context.h"

#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "qnag/base/memory.h"

namespace qnag::embedded {
std::string_view gpu_kernels();
}

namespace qnag::gpu {
namespace {

constexpr std::array kKernelNames = {"forward_pass", "backward_pass",        "measure_pass",
                                     "apply_pass",   "multiply_rows",        "find_half_angles",
                                     "add_up_rows",  "add_up_probabilities", "pick_probabilities"};

std::size_t shared_bytes_of(Kernel kernel, const Shape& shape) {
  if (kernel == Kernel::forward_pass) return shape.tiles_bytes();
  if (kernel == Kernel::backward_pass) return shape.shared_bytes();
  if (kernel == Kernel::measure_pass) return shape.tiles_bytes() + shape.shares_bytes();
  if (kernel == Kernel::apply_pass) return 2 * shape.tiles_bytes() + shape.shares_bytes() / kSlotsAtOnce;
  return 0;
}

void give_back(GpuContext& context, const std::function<void(Runtime&)>& work) noexcept {
  try {
    context.use(work);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a lost device holds on to nothing
  }
}

}  // namespace

Shape shape_for(const DeviceInfo& device, Precision precision) {
  Shape shape;
  if (precision == Precision::single) shape = {.amplitude_bytes = 8, .line_bits = 4};
  while (shape.tile_bits > shape.line_bits + 1 &&
         (shape.shared_bytes() > device.shared_bytes || shape.threads() > device.most_threads))
    --shape.tile_bits;
  return shape;
}

std::optional<std::string> reason_to_refuse(const DeviceInfo& device, double state_bytes, double states) {
  if (states * state_bytes > 0.9 * device.memory_bytes) {
    return fmt::format("needs {} of memory, but may use 90% of the {}", format_bytes(states * state_bytes),
                       format_bytes(device.memory_bytes));
  }
  if (state_bytes > device.largest_buffer_bytes) {
    return fmt::format("needs {} in one piece, but may use {}", format_bytes(state_bytes),
                       format_bytes(device.largest_buffer_bytes));
  }
  return std::nullopt;
}

std::string kernel_source() { return std::string(embedded::gpu_kernels()); }

std::vector<std::string> kernel_defines(const Shape& shape) {
  const bool is_double = shape.amplitude_bytes == 16;
  return {is_double ? "Real=double" : "Real=float", is_double ? "RealBits=Index" : "RealBits=unsigned",
          fmt::format("TILE_BITS={}", shape.tile_bits)};
}

GpuContext::GpuContext(std::string label, const DeviceInfo& device, const Shape& shape)
    : label_(std::move(label)), device_(device), shape_(shape), process_(getpid()), runtime_(device.open()) {
  use([&](Runtime& runtime) {
    kernels_ = runtime.build(kernel_source(), kernel_defines(shape), kKernelNames, shape.shared_bytes());
  });
}

void GpuContext::use(const std::function<void(Runtime&)>& work) {
  // A driver's threads do not survive fork(), so a call might wait for ever.
  if (getpid() != process_)
    throw DeviceError(label_ +
                      " was opened before this process was forked; start workers by spawning instead");
  const std::scoped_lock lock(mutex_);
  try {
    work(*runtime_);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{}: {}", label_, error.what()));
  }
}

void GpuContext::launch_with(Kernel kernel, std::size_t blocks, std::span<const Argument> arguments) {
  if (blocks == 0) return;
  use([&](Runtime& runtime) {
    runtime.launch(kernels_[static_cast<int>(kernel)],
                   {blocks, shape_.threads(), shared_bytes_of(kernel, shape_)}, arguments);
  });
}

// A kernel's argument must be real memory, even if it is not read.
Memory::Memory(GpuContext& context, std::size_t bytes) : context_(context) {
  reserve(std::max(bytes, sizeof(double)));
}

Memory::~Memory() {
  if (handle_ != 0) give_back(context_, [&](Runtime& runtime) { runtime.release(handle_); });
}

void Memory::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return;
  context_.use([&](Runtime& runtime) {
    bytes_ = 0;
    if (handle_ != 0) runtime.release(std::exchange(handle_, 0));
    handle_ = runtime.allocate(bytes);
  });
  if (handle_ == 0) {
    reject("{} has less than the {} of free memory that this needs; another program may be using it",
           context_.label(), format_bytes(static_cast<double>(bytes)));
  }
  bytes_ = bytes;
}

void Memory::write_bytes(std::size_t offset, std::span<const std::byte> from) {
  if (!from.empty()) context_.use([&](Runtime& runtime) { runtime.write(handle_, offset, from); });
}

void Memory::read(std::size_t first, std::span<double> to) const {
  if (to.empty()) return;
  context_.use(
      [&](Runtime& runtime) { runtime.read(handle_, first * sizeof(double), std::as_writable_bytes(to)); });
}

Pin::Pin(GpuContext& context, std::span<double> memory) : context_(context) {
  constexpr std::size_t kMinBytes = 1 << 19;  // less is copied before the pinning would pay
  if (memory.size_bytes() < kMinBytes) return;
  context.use([&](Runtime& runtime) {
    pinned_ = runtime.pin(std::as_writable_bytes(memory)) ? memory.data() : nullptr;
  });
}

Pin::~Pin() {
  if (pinned_ != nullptr) give_back(context_, [&](Runtime& runtime) { runtime.unpin(pinned_); });
}

}  // namespace qnag::gpu
