#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {

void merge_rotations(std::vector<Rotation>& rotations) {
  constexpr std::ptrdiff_t kLookBack = 512;  // keeps the pass linear on a long run of commuting gates
  auto merged_end = rotations.begin();
  for (Rotation& rotation : rotations) {
    const auto same_axis = [&](const Rotation& other) {
      return other.pauli == rotation.pauli && other.controls == rotation.controls;
    };
    const std::reverse_iterator latest(merged_end);
    const auto last = latest + std::min(kLookBack, merged_end - rotations.begin());
    const auto met = std::find_if(latest, last, [&](const Rotation& other) {
      return same_axis(other) || !other.commutes_with(rotation);
    });
    if (met == last || !same_axis(*met)) {
      if (&*merged_end != &rotation) *merged_end = std::move(rotation);
      ++merged_end;
      continue;
    }
    met->angle.add(rotation.angle, 1);
    if (met->angle.is_constant() && std::abs(met->angle.constant) < 1e-15)
      merged_end = std::move(met.base(), merged_end, std::next(met).base());
  }
  rotations.erase(merged_end, rotations.end());
}

}  // namespace qnag
