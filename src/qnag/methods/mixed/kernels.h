#pragma once

// A matrix has a row for each input, of `outputs` numbers, which is a power of two up to kMaxEntries. A
// result has such a row for each group. Large tensors are shared among the threads.

#include "qnag/methods/mixed/layout.h"

namespace qnag::mixed {

struct Contraction {
  Gather gather;
  std::size_t outputs = 1;

  [[nodiscard]] std::size_t size_before() const { return gather.groups() * gather.inputs; }
  [[nodiscard]] std::size_t size_after() const { return gather.groups() * outputs; }

  /// Sets `after` to each group of `before` times the matrix, or adds that.
  void forward(const double* matrix, const double* before, double* after, bool adds = false) const;

  /// Its transpose.
  void backward(const double* matrix, const double* after, double* before, bool adds) const;

  /// Adds to entry (i, o) of `sums` the sum over the groups of input i of `before` times output o of `after`.
  void add_products(const double* before, const double* after, double* sums) const;
};

}  // namespace qnag::mixed
