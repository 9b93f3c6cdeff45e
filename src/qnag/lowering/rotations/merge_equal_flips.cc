#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "qnag/lowering/rotations/rewrites.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {
namespace {

constexpr int kMaxChecks = 4;

// Each P of the run is +-(first P) Z^d with d in `differences`. Where the parities that span those are
// fixed, Z^d is a sign, and the whole run is one rotation about the first P.
std::vector<Rotation> rotations_by_case(std::span<const Rotation> run, const Span& differences) {
  const Pauli first = run.front().pauli;
  std::vector<Rotation> cases;
  for (Mask values = 0; values < bit(differences.dimension()); ++values) {
    Rotation rotation{.pauli = first};
    for (const Rotation& member : run) {
      const Pauli difference = first ^ member.pauli;
      const bool negated = product_phase(first, difference) == 2;
      rotation.angle.add(member.angle,
                         negated != parity(differences.coordinates(difference.z) & values) ? -1 : 1);
    }
    if (rotation.angle.is_constant() && std::abs(rotation.angle.constant) < 1e-15) continue;
    for (int i = 0; i < differences.dimension(); ++i) {
      rotation.controls.push_back({differences.basis()[i], (values & bit(i)) != 0});
    }
    cases.push_back(std::move(rotation));
  }
  return cases;
}

bool can_merge(const Rotation& first, const Rotation& later) {
  return first.pauli.x == later.pauli.x && first.pauli.x != 0 && first.controls.empty() &&
         later.controls.empty() && later.commutes_with(first);
}

}  // namespace

// A run is never replaced by a longer one, so this works in place.
void merge_equal_flips(std::vector<Rotation>& rotations) {
  auto merged_end = rotations.begin();
  const auto keep = [&](auto first, auto end) {
    merged_end = first == merged_end ? end : std::move(first, end, merged_end);
  };
  for (auto rest = rotations.begin(); rest != rotations.end();) {
    const auto first = std::adjacent_find(rest, rotations.end(), can_merge);
    keep(rest, first);
    if (first == rotations.end()) break;
    Span differences;
    for (rest = std::next(first); rest != rotations.end() && can_merge(*first, *rest); ++rest) {
      const Mask difference = first->pauli.z ^ rest->pauli.z;
      if (differences.dimension() == kMaxChecks && !differences.contains(difference)) break;
      differences.insert(difference);
    }
    std::vector<Rotation> cases = rotations_by_case({first, rest}, differences);
    if (std::ssize(cases) <= rest - first) {
      merged_end = std::ranges::move(cases, merged_end).out;
    } else {
      keep(first, rest);
    }
  }
  rotations.erase(merged_end, rotations.end());
}

}  // namespace qnag
