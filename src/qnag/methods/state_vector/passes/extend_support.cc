#include <algorithm>

#include "qnag/methods/state_vector/passes/schedule.h"

namespace qnag {

Span extend_support(Span& support, std::vector<Step>& steps, int fixed_bits) {
  const int known_bits = support.dimension();
  std::vector<Mask> known_parts;
  for (Step& step : steps) {
    if (step.kind != StepKind::turns)
      std::ranges::stable_partition(step.rotations,
                                    [&](const Rotation* r) { return support.contains(r->pauli.x); });
    for (const Rotation* rotation : step.rotations) {
      support.insert(rotation->pauli.x);
      known_parts.push_back(support.coordinates(rotation->pauli.x) & low_bits(known_bits) &
                            ~low_bits(fixed_bits));
    }
  }
  std::ranges::sort(known_parts);
  Span tile;
  for (int i = 0; i < fixed_bits; ++i) tile.insert(bit(i));
  for (const Mask part : known_parts) tile.insert(part);
  return tile;
}

}  // namespace qnag
