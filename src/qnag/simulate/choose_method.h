#pragma once

#include <memory>
#include <string_view>

#include "qnag/base/memory.h"
#include "qnag/methods/method.h"

namespace qnag {

/// An offer below this ends the search for a better one.
constexpr double kCheapCycles = 3e8;

/// Among methods of equal cost, the earlier is chosen.
std::span<const Method> method_table();

/// With commas between them.
std::string method_names();

/// Throws unless the device's name is well formed, and the name is "auto" or that of a method for that
/// device.
void require_method_on_device(std::string_view name, std::string_view device);

using SharedTask = std::shared_ptr<const CircuitTask>;

struct MethodSearch {
  std::string_view method = "auto";
  double memory_bytes = usable_memory_bytes();
  std::span<const Method> table = method_table();
  const Method* parent = nullptr;  ///< that asks for a part of its own task
};

/// The cheapest offer that fits in memory, for any form of the task, from the methods of the task's device.
/// An exact one comes before any that approximates. The search stops early once an offer is cheap.
Choice find_method(const SharedTask& task, const MethodSearch& search);

/// For what a job needs beside its main task. If the named method or the device cannot do it, any on the CPU
/// may.
Choice find_any_method(CircuitTask task, std::string_view preferred);

/// The error for a task that has no method: each one's reason, and the other method that would run it, if
/// any.
std::string why_refused(const SharedTask& task, std::string_view method, const Choice& refused);

}  // namespace qnag
