#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace qnag {

/// The least of physical memory, the limits of this process's cgroups, and its address-space limit.
double memory_limit_bytes();

/// That limit, with some room to spare.
double usable_memory_bytes();
inline bool fits_in_memory(double bytes) { return bytes <= usable_memory_bytes(); }

/// Throws an InputError that begins with `what` if `bytes` do not fit in `usable_memory_bytes()`.
void require_memory(double bytes, std::string_view what);

/// "1.5 GiB".
std::string format_bytes(double bytes);

/// Uninitialised memory aligned for any vector. A large buffer takes pages only as they are written.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes);

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<void, Free> memory_;
  std::size_t bytes_ = 0;
};

}  // namespace qnag
