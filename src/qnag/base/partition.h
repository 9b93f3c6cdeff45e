#pragma once

#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace qnag {

/// Numbers from 0, in parts that can be joined.
class Partition {
 public:
  explicit Partition(std::size_t count) : parents_(count), sizes_(count, 1) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// The member that stands for its part.
  int find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// Returns the size of the joined part.
  std::size_t join(int a, int b) {
    a = find(a);
    b = find(b);
    if (a == b) return sizes_[a];
    if (sizes_[a] < sizes_[b]) std::swap(a, b);
    parents_[b] = a;
    return sizes_[a] += sizes_[b];
  }

 private:
  std::vector<int> parents_;
  std::vector<std::size_t> sizes_;
};

}  // namespace qnag
