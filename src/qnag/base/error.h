#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace qnag {

/// Everything the library throws. The message names the place, the value and the rule.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's file, formula or setting is at fault.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A call to a GPU's driver failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace qnag
