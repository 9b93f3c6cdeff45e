#pragma once

#include <vector>

#include "qnag/circuit/decompose.h"

namespace qnag {

/// Separate angles that are shifted together, each by its weight times h. With D(h) = E(h) - E(-h), the slope
/// is the sum of factor * D(h) over the pairs. It counts as the first angle's, since the others are in
/// proportion.
struct ShiftRule {
  struct Member {
    std::size_t angle = 0;
    double weight = 1;
  };
  struct Pair {
    double shift = 0;
    double factor = 0;
  };
  std::vector<Member> members;
  std::vector<Pair> pairs;
};

/// Exact rules that cover every angle: two circuits for a rotation, and four for all the rotations of an
/// excitation.
std::vector<ShiftRule> shift_rules(const SeparateAngles& separate);

}  // namespace qnag
