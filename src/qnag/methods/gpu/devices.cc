#include "qnag/methods/gpu/devices.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/methods/gpu/context.h"
#include "qnag/methods/gpu/self_check.h"

namespace qnag::gpu {
namespace {

std::optional<std::size_t> number_in(std::string_view name) {
  constexpr std::string_view kPrefix = "gpu:";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(name.begin() + kPrefix.size(), name.end(), number);
  return error == std::errc() && end == name.end() ? std::optional(number) : std::nullopt;
}

DeviceList ask_drivers() {
  DeviceList list;
  for (const auto& [runtime, devices_of] :
       {std::pair(+"CUDA", &cuda_devices), std::pair(+"OpenCL", &opencl_devices)}) {
    try {
      std::ranges::move(devices_of(), std::back_inserter(list.devices));
    } catch (const DeviceError& error) {
      list.absences.push_back(fmt::format("{}: {}", runtime, error.what()));
    }
  }
  std::ranges::stable_partition(list.devices, &DeviceInfo::is_gpu);
  return list;
}

}  // namespace

const DeviceList& device_list() {
  static const DeviceList list = ask_drivers();
  return list;
}

void require_device_name(std::string_view name) {
  if (name != "cpu" && name != "gpu" && !number_in(name))
    reject("the device is {}, but must be cpu, gpu, or one that 'qnag devices' lists, such as gpu:0",
           quote(name));
}

std::string device_label(std::size_t number) {
  const DeviceInfo& device = device_list().devices[number];
  return fmt::format("gpu:{} ({}, {})", number, printable(device.name), device.runtime);
}

std::size_t find_device(std::string_view name) {
  const auto& [devices, absences] = device_list();
  const std::optional<std::size_t> number = number_in(name);
  if (number ? *number < devices.size() : !devices.empty() && devices.front().is_gpu)
    return number.value_or(0);
  std::vector<std::string> reasons = absences;
  for (std::size_t i = 0; i < devices.size(); ++i)
    reasons.push_back(device_label(i) +
                      (devices[i].is_gpu ? " is there" : " is a CPU, and runs only if it is named"));
  reject("this machine has no {}: {}", number ? name : "GPU that qnag can use", fmt::join(reasons, "; "));
}

GpuContext& open_context(std::size_t number, Precision precision) {
  // Cards are never closed: at exit, a driver may be gone before them.
  static std::mutex mutex;
  static auto& cards = *new std::map<std::pair<std::size_t, Precision>, std::unique_ptr<GpuContext>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<GpuContext>& checked = cards[{number, precision}];
  if (!checked) {
    const DeviceInfo& device = device_list().devices[number];
    auto context = std::make_unique<GpuContext>(device_label(number), device, shape_for(device, precision));
    require_agreement(*context, precision);
    checked = std::move(context);
  }
  return *checked;
}

}  // namespace qnag::gpu
