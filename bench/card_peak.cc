#include "card_peak.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "qnag/base/interrupt.h"
#include "qnag/methods/gpu/context.h"
#include "qnag/methods/gpu/devices.h"

namespace qnag::bench {
namespace {

// These follow qnag's own kernels, whose dialect they are in.
constexpr const char* kKernels = R"(
KERNEL(1) churn(GLOBAL const Complex* from, GLOBAL Complex* to) {
  double sums[MEMBERS];
  FOR_EACH_MEMBER(m) sums[m] = THREAD + m;
  const double factor = 1.0 / (2 + BLOCK);
#pragma unroll 16
  for (int i = 0; i < 1024; ++i) FOR_EACH_MEMBER(m) sums[m] = sums[m] * factor + factor;
  FOR_EACH_MEMBER(m) if (m > 0) sums[0] += sums[m];
  to[own_number()] = complex_of(sums[0], sums[0]);
}
KERNEL(1) copy(GLOBAL const Complex* from, GLOBAL Complex* to) { to[own_number()] = from[own_number()]; }
)";

}  // namespace

Json card_peak(const std::string& device) {
  const std::size_t number = gpu::find_device(device);
  const gpu::DeviceInfo& info = gpu::device_list().devices[number];
  const gpu::Shape shape = gpu::shape_for(info, Precision::double_);
  const auto runtime = info.open();
  const auto kernels =
      runtime->build(gpu::kernel_source() + kKernels, kernel_defines(shape), std::array{"churn", "copy"}, 0);
  const std::size_t count = info.is_gpu ? 1 << 26 : 1 << 18;
  const std::array memory = {runtime->allocate(16 * count), runtime->allocate(16 * count)};
  if (memory[0] == 0 || memory[1] == 0) reject("{} has too little free memory", gpu::device_label(number));
  const auto seconds = [&](gpu::Handle kernel, int from) {
    const std::array arguments = {gpu::Argument{&memory[from], sizeof(gpu::Handle)},
                                  gpu::Argument{&memory[1 - from], sizeof(gpu::Handle)}};
    double least = HUGE_VAL;
    for (int trial = 0; trial < 5; ++trial) {
      const double began = now();
      runtime->launch(kernel, {count / shape.threads(), shape.threads()}, arguments);
      runtime->wait();
      least = std::min(least, now() - began);
    }
    return least;
  };
  const auto numbers = static_cast<double>(count);
  const double operations = std::ldexp(1024 * numbers, gpu::kMemberBits) / seconds(kernels[0], 0);
  return {{"target", gpu::device_label(number)},
          {"operations", operations},
          {"bytes_moved", 32 * numbers / seconds(kernels[1], 1)}};
}

}  // namespace qnag::bench
