#include <utility>

#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {

std::optional<std::vector<Rotation>> lower_gates(const ExprGraph& angles,
                                                 std::span<const Operation> operations, Framing framing,
                                                 Frame& frame, bool keeps_phase) {
  std::vector<Rotation> rotations;
  rotations.reserve(operations.size());
  GateLowering lowering(angles, framing, keeps_phase, frame,
                        [&](Pauli pauli, AffineExpr&& angle, std::vector<Control>&& controls) {
                          rotations.push_back({pauli, std::move(angle), std::move(controls)});
                        });
  for (const Operation& operation : operations) {
    if (!lowering.add(operation)) return std::nullopt;
  }
  return rotations;
}

}  // namespace qnag
