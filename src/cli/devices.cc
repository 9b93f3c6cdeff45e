#include "cli/command.h"
#include "cli/terminal.h"
#include "qnag/base/memory.h"

namespace qnag::cli {
namespace {

Status run(const Request& request) {
  const Json result = list_devices();
  if (request.json) {
    print(to_text(result) + "\n");
    return Status::done;
  }
  for (const Json& device : result["devices"]) {
    const auto text = [&](const char* key) { return device[key].get<std::string>(); };
    print(fmt::format("{:<6} {} ({}, {}, {})\n", text("device"), text("name"),
                      device["is_gpu"] ? "GPU" : "CPU", text("runtime"),
                      format_bytes(device["memory_bytes"])));
  }
  for (const Json& absence : result["absent"])
    print(fmt::format("No device from {}\n", absence.get<std::string>()));
  return Status::done;
}

}  // namespace

Command devices_command() { return {"devices", "List what --device can name", {"qnag devices"}, {}, run}; }

}  // namespace qnag::cli
