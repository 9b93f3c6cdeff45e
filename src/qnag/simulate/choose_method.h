#pragma once

#include <string_view>

#include "qnag/methods/method.h"

namespace qnag {

struct Choice {
  const Method* method = nullptr;
  Cost cost;
};

/// With commas between them.
std::string method_names();

/// Throws unless the name is "auto" or that of a method.
void require_method_name(std::string_view name);

/// The named method or, for "auto", the cheapest that is exact, and failing that the cheapest. The choice
/// depends on the task alone: too little memory refuses it, with each method's reason, but never changes it.
Choice choose_method(const CircuitTask& task, std::string_view name);

}  // namespace qnag
