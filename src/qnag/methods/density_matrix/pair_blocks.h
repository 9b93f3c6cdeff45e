#pragma once

// A noisy circuit as a list of Pauli transfer matrices, each on one pair of qubits.

#include <array>
#include <span>
#include <vector>

#include "qnag/circuit/packed_pauli.h"

namespace qnag {

/// Entry (out, in) is at [16 in + out]. A qubit's letter counts I, X, Z, Y, and the first qubit is the low
/// digit.
using Transfer = std::array<double, 256>;

/// The gates and channels in a row on one pair of qubits.
struct PairBlock {
  struct Factor {
    Transfer before{};  ///< the constant part, since the last trained rotation
    Pauli pauli;        ///< on qubits 0 and 1
    std::size_t input = 0;
    double weight = 0;
  };
  int low = 0;
  int high = 1;
  std::vector<Factor> factors;
  Transfer last{};

  [[nodiscard]] Transfer matrix(std::span<const double> inputs) const;

  /// Adds to `gradient` what follows from the derivative by each entry of `matrix`.
  void add_gradient(std::span<const double> inputs, const Transfer& by_entry,
                    std::span<double> gradient) const;
};

std::vector<PairBlock> fuse_into_pairs(const Circuit& circuit);

}  // namespace qnag
