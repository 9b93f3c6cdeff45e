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

}  // namespace

void merge_equal_flips(std::vector<Rotation>& rotations) {
  std::vector<Rotation> merged;
  for (auto first = rotations.begin(); first != rotations.end();) {
    Span differences;
    auto last = std::next(first);
    for (; last != rotations.end() && first->pauli.x != 0 && first->controls.empty(); ++last) {
      const Pauli difference = first->pauli ^ last->pauli;
      if (difference.x != 0 || !last->controls.empty() || !last->commutes_with(*first)) break;
      if (differences.dimension() == kMaxChecks && !differences.contains(difference.z)) break;
      differences.insert(difference.z);
    }
    std::vector<Rotation> cases;
    if (last - first > 1) cases = rotations_by_case({first, last}, differences);
    if (last - first > 1 && std::ssize(cases) <= last - first) {
      std::ranges::move(cases, std::back_inserter(merged));
    } else {
      std::move(first, last, std::back_inserter(merged));
    }
    first = last;
  }
  rotations = std::move(merged);
}

}  // namespace qnag
