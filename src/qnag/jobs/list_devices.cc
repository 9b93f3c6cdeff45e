#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/jobs/jobs.h"
#include "qnag/methods/gpu/devices.h"

namespace qnag {

Json list_devices() {
  const auto& [others, absences] = gpu::device_list();
  Json devices = Json::array();
  const auto add = [&](const std::string& name, const gpu::DeviceInfo& device) {
    devices.push_back({{"device", name},
                       {"name", device.name},
                       {"runtime", device.runtime},
                       {"is_gpu", device.is_gpu},
                       {"memory_bytes", device.memory_bytes}});
  };
  add("cpu", {counted(thread_count(), "thread"), best_kernels(Precision::double_).target, false,
              memory_limit_bytes()});
  for (std::size_t number = 0; number < others.size(); ++number)
    add(fmt::format("gpu:{}", number), others[number]);
  return {{"devices", std::move(devices)}, {"absent", absences}};
}

}  // namespace qnag
