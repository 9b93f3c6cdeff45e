#include "qnag/simulate/choose_method.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

constexpr std::string_view kAutomatic = "auto";

bool is_better(const Cost& cost, const Cost& other) {
  return std::pair(!cost.is_exact, cost.cycles) < std::pair(!other.is_exact, other.cycles);
}

std::string reason_against(const Assessment& assessment) {
  if (const auto* const refusal = std::get_if<Refusal>(&assessment)) return refusal->reason;
  const double bytes = std::get<Cost>(assessment).bytes;
  if (fits_in_memory(bytes)) return "would fit, but runs only if --method names it";
  return fmt::format("needs {} of memory, but this process may use {}", format_bytes(bytes),
                     format_bytes(memory_limit_bytes()));
}

}  // namespace

std::string method_names() {
  std::string names(kAutomatic);
  for (const Method& method : method_table()) names += fmt::format(", {}", method.name);
  return names;
}

void require_method_name(std::string_view name) {
  if (name == kAutomatic || std::ranges::count(method_table(), name, &Method::name) > 0) return;
  reject("the method is {}, but must be one of {}", quote(name), method_names());
}

Choice choose_method(const CircuitTask& task, std::string_view name) {
  require_method_name(name);
  Choice best;
  std::vector<std::string> reasons;
  for (const Method& method : method_table()) {
    if (name != kAutomatic && name != method.name) continue;
    const Assessment assessment = method.assess(task);
    const auto* const cost = std::get_if<Cost>(&assessment);
    if (cost != nullptr && (best.method == nullptr || is_better(*cost, best.cost))) best = {&method, *cost};
    reasons.push_back(fmt::format("the method {} {}", method.name, reason_against(assessment)));
  }
  if (best.method != nullptr && fits_in_memory(best.cost.bytes)) return best;
  reject("{} cannot be simulated on the {} that the result depends on: {}", task.circuit.source,
         counted(task.circuit.qubits, "qubit"), fmt::join(reasons, "; "));
}

}  // namespace qnag
