#pragma once

// An environment is a Hermitian matrix at a cut: all that lies on one side, with the ket's bonds as its rows
// and the bra's as its columns.

#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/methods/chain/site.h"

namespace qnag::chain {

/// Carries environments across a site, in either direction.
class Transfer {
 public:
  /// One environment's share of another.
  struct Part {
    std::size_t from = 0;
    std::size_t to = 0;
    char letter = 'I';
    double weight = 1;
  };

  /// The environments `in` and `out` each lie one after another. Going left, `facing` may hold those of the
  /// sites before this one, as many as `out`. Then `weights` gains the derivative by the state of the sum of
  /// their products with `out`.
  struct Call {
    const Face& from;
    const Face& to;
    std::span<const Pair> state;
    std::span<const double> in;
    std::span<double> out;
    const double* facing = nullptr;
    Pair* weights = nullptr;
  };

  /// The parts are sorted by their target.
  void run(const Call& call, std::span<const Part> parts);

 private:
  Buffer memory_;
};

inline std::size_t environment_doubles(const Face& face) { return 2 * face.size() * face.size(); }

}  // namespace qnag::chain
