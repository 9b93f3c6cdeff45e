#include <cmath>
#include <utility>

#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {

void merge_rotations(std::vector<Rotation>& rotations) {
  constexpr std::ptrdiff_t kLookBack = 512;  // keeps the pass linear on a long run of commuting gates
  std::vector<Rotation> merged;
  for (Rotation& rotation : rotations) {
    const auto same_axis = [&](const Rotation& other) {
      return other.pauli == rotation.pauli && other.controls == rotation.controls;
    };
    const auto last = merged.rbegin() + std::min(kLookBack, std::ssize(merged));
    const auto met = std::find_if(merged.rbegin(), last, [&](const Rotation& other) {
      return same_axis(other) || !other.commutes_with(rotation);
    });
    if (met == last || !same_axis(*met)) {
      merged.push_back(std::move(rotation));
      continue;
    }
    met->angle.add(rotation.angle, 1);
    if (met->angle.is_constant() && std::abs(met->angle.constant) < 1e-15)
      merged.erase(std::next(met).base());
  }
  rotations = std::move(merged);
}

}  // namespace qnag
