#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "qnag/base/wide_mask.h"
#include "qnag/circuit/transform.h"

namespace qnag {

struct Ladder {
  int mode = 0;
  bool creates = false;
};

/// A sum of products of fermionic operators, as Pauli products by Jordan and Wigner's mapping: mode j is
/// qubit j, which is 1 where the mode is occupied.
class FermionSum {
 public:
  struct Term {
    Amplitude weight;
    PauliProduct pauli;
  };

  /// The first operator of the product is the leftmost.
  void add(Amplitude weight, std::span<const Ladder> product);

  /// Those whose weight is greater than `negligible`, in an order that depends on the sum alone.
  [[nodiscard]] std::vector<Term> terms(double negligible) const;

 private:
  using ByZ = std::unordered_map<WideMask, Amplitude, WideMask::Hash>;
  std::unordered_map<WideMask, ByZ, WideMask::Hash> by_x_;  // the weight of X^x Z^z
  std::vector<WideMask> below_;                             // the modes below each
};

}  // namespace qnag
