#include <ranges>

#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {

void keep_light_cone(std::vector<Rotation>& rotations, std::span<const PauliSum> readouts) {
  Obstacles later;
  for (const PauliSum& readout : readouts) {
    for (const PackedTerm& term : readout.terms) later.add(term.pauli);
  }
  // A rotation about the identity with no controls commutes with everything, so that marks those to drop.
  const auto is_marked = [](const Rotation& each) { return each.pauli == Pauli{} && each.controls.empty(); };
  for (Rotation& rotation : std::views::reverse(rotations)) {
    if (later.let_pass(rotation)) {
      rotation = {};
    } else {
      later.add(rotation);
    }
  }
  std::erase_if(rotations, is_marked);
}

}  // namespace qnag
