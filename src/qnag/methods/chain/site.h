#pragma once

// One qubit's tensor. Its state is a pair of amplitudes for each setting of the bonds that end on it. A bond
// that only passes it has the same bit on both sides.

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "qnag/methods/chain/tensor_network.h"

namespace qnag::chain {

using Complex = std::complex<double>;
using Index = std::uint32_t;
using Pair = std::array<Complex, 2>;

/// The cut on one side. An index across it is one of `passing` plus one of `ending`.
struct Face {
  std::vector<Index> passing;
  std::vector<Index> ending;
  std::vector<Index> settings;  ///< for each of `ending`, the same bits in an index of the state

  [[nodiscard]] std::size_t size() const { return passing.size() * ending.size(); }
};

struct Site {
  std::vector<Factor>
      factors;  ///< here a bond is a bit of the state's index, and they are numbered as they first occur
  Face left;
  Face right;

  [[nodiscard]] std::size_t settings() const { return left.ending.size() * right.ending.size(); }
};

std::vector<Site> sites_of(TensorNetwork& network, const Line& line);

/// A site's state, and the way back from it to the angles.
class SiteState {
 public:
  /// It is valid until the next call.
  std::span<const Pair> compute(const Site& site, std::span<const double> angles);

  /// After `compute`: adds the gradient of 2 Re of the sum of `weights` times the state. It uses the weights
  /// up.
  void add_gradient(const Site& site, std::span<const double> angles, std::span<Pair> weights,
                    std::span<double> by_angle) const;

 private:
  std::vector<Pair> history_;        // the state before each factor, and the last
  std::vector<std::size_t> starts_;  // of each of those
};

}  // namespace qnag::chain
