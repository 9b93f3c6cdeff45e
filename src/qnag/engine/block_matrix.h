#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace qnag {

/// A vector load that straddles two cache lines costs two.
template <class T>
struct CacheAligned {
  using value_type = T;
  CacheAligned() = default;
  template <class Other>
  explicit CacheAligned(const CacheAligned<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{64}));
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, std::align_val_t{64}); }
  bool operator==(const CacheAligned&) const = default;
};

/// Entry i of row r is at [i * kBlockRows + r].
using BlockMatrix = std::vector<double, CacheAligned<double>>;

}  // namespace qnag
