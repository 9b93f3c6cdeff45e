#include "qnag/simulate/choose_method.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/methods/gpu/devices.h"

namespace qnag {
namespace {

constexpr std::string_view kAutomatic = "auto";

std::string reason_against(const Assessment& assessment) {
  if (const auto* const refusal = std::get_if<Refusal>(&assessment)) return refusal->reason;
  const double bytes = std::get<Cost>(assessment).bytes;
  if (fits_in_memory(bytes)) return "would fit, but runs only if --method names it";
  return fmt::format("needs {} of memory, but this process may use {}", format_bytes(bytes),
                     format_bytes(memory_limit_bytes()));
}

}  // namespace

bool is_better(const Choice& choice, const Choice& other) {
  const auto rank = [](const Choice& each) {
    return std::tuple(each.method == nullptr, !each.cost.is_exact, each.cost.cycles);
  };
  return rank(choice) < rank(other);
}

std::string method_names() {
  std::string names(kAutomatic);
  for (const Method& method : method_table()) names += fmt::format(", {}", method.name);
  return names;
}

void require_method_on_device(std::string_view name, std::string_view device) {
  gpu::require_device_name(device);
  if (name == kAutomatic) return;
  const auto method = std::ranges::find(method_table(), name, &Method::name);
  if (method == method_table().end())
    reject("the method is {}, but must be one of {}", quote(name), method_names());
  if (method->runs_on_gpu != (device != "cpu"))
    reject("the method {} runs on {}, but the device is {}", name, method->runs_on_gpu ? "a gpu" : "the cpu",
           device);
}

Choice find_method(const CircuitTask& task, std::string_view name) {
  require_method_on_device(name, task.device);
  const bool on_gpu = task.device != "cpu";
  Choice best;
  std::vector<std::string> reasons;
  for (const Method& method : method_table()) {
    if (method.runs_on_gpu != on_gpu || (name != kAutomatic && name != method.name)) continue;
    const Assessment assessment = task.needs_amplitudes() && !method.has_whole_state
                                      ? Refusal{"neither reads nor takes whole states"}
                                      : method.assess(task);
    const auto* const cost = std::get_if<Cost>(&assessment);
    if (cost != nullptr && is_better({&method, *cost}, best)) best = {&method, *cost};
    reasons.push_back(fmt::format("the method {} {}", method.name, reason_against(assessment)));
  }
  if (best.method != nullptr && (on_gpu || fits_in_memory(best.cost.bytes))) return best;
  if (on_gpu) reasons.emplace_back("the cpu has other methods");
  return {.reasons = fmt::format("{}", fmt::join(reasons, "; "))};
}

Choice choose_method(const CircuitTask& task, std::string_view name) {
  Choice choice = find_method(task, name);
  if (choice.method != nullptr) return choice;
  reject("{} cannot be simulated on the {} that the result depends on: {}", task.circuit.source,
         counted(task.circuit.qubits, "qubit"), choice.reasons);
}

}  // namespace qnag
