#include <algorithm>

#include "qnag/engine/passes/schedule.h"

namespace qnag {
namespace {

StepKind kind_of(const Rotation& rotation, const Span& tile) {
  if (!rotation.controls.empty()) return StepKind::general;
  if (rotation.is_real()) return StepKind::real_layer;
  return restrict_to(rotation.pauli.z, tile.basis()) == 0 ? StepKind::imaginary_layer : StepKind::general;
}

// The next step of rotations that flip bits. Those of a layer act as if on different qubits: their flips
// are independent, and none changes the sign that another takes from the index.
Step take_step(RotationQueue& queue, const Span& tile) {
  Step step;
  Span flips;
  std::vector<Pauli> members;
  step.rotations = queue.take([&](const Rotation& rotation) {
    const Pauli& pauli = rotation.pauli;
    if (members.empty()) {
      step.kind = kind_of(rotation, tile);
    } else if (step.kind == StepKind::general || kind_of(rotation, tile) != step.kind ||
               flips.contains(pauli.x) || std::ranges::any_of(members, [&](const Pauli& member) {
                 return parity(member.x & pauli.z) || parity(member.z & pauli.x);
               })) {
      return false;
    }
    flips.insert(pauli.x);
    members.push_back(pauli);
    return true;
  });
  return step;
}

}  // namespace

std::vector<Step> form_layers(const TileWork& work, int qubits) {
  std::vector<Step> steps;
  RotationQueue queue(work.rotations, qubits);
  while (!queue.empty()) {
    RotationQueue flipping(queue.take([](const Rotation& rotation) { return !rotation.is_phase(); }), qubits);
    while (!flipping.empty()) steps.push_back(take_step(flipping, work.tile));
    auto phases = queue.take([](const Rotation& rotation) { return rotation.is_phase(); });
    if (!phases.empty()) steps.push_back({StepKind::phases, std::move(phases)});
  }
  return steps;
}

}  // namespace qnag
