#include <dlfcn.h>

#include "qnag/methods/gpu/runtime/runtime.h"

namespace qnag::gpu {

Library::Library(const std::vector<std::string>& names) {
  std::string first_failure;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_failure.empty()) first_failure = dlerror();
  }
  throw DeviceError(first_failure);
}

void* Library::address_of(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) throw DeviceError(fmt::format("the driver is too old: it lacks {}", name));
  return address;
}

}  // namespace qnag::gpu
