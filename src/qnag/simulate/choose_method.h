#pragma once

#include <string_view>

#include "qnag/methods/method.h"

namespace qnag {

struct Choice {
  const Method* method = nullptr;
  Cost cost;
  std::string reasons;  ///< if there is no method, each one's
};

/// Whether the first has a method that is exact where the other's is not, or else quicker.
bool is_better(const Choice& choice, const Choice& other);

/// With commas between them.
std::string method_names();

/// Throws unless the device's name is well formed, and the name is "auto" or that of a method for that
/// device.
void require_method_on_device(std::string_view name, std::string_view device);

/// The named method or, for "auto", the cheapest on the task's device that is exact, and failing that the
/// cheapest. The choice depends on the task alone: too little memory refuses it, with each method's reason,
/// but never changes it.
Choice choose_method(const CircuitTask& task, std::string_view name);

/// Likewise, but a task that is refused has no method.
Choice find_method(const CircuitTask& task, std::string_view name);

}  // namespace qnag
