#include <algorithm>
#include <utility>

#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {

void keep_light_cone(std::vector<Rotation>& rotations, std::span<const PauliSum> readouts) {
  Obstacles later;
  for (const PauliSum& readout : readouts) {
    for (const PackedTerm& term : readout.terms) later.add(term.pauli);
  }
  std::vector<Rotation> kept;
  for (std::size_t i = rotations.size(); i-- > 0;) {
    if (later.let_pass(rotations[i])) continue;
    later.add(rotations[i]);
    kept.push_back(std::move(rotations[i]));
  }
  std::ranges::reverse(kept);
  rotations = std::move(kept);
}

}  // namespace qnag
