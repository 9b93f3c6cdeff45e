#include <algorithm>

#include "qnag/methods/state_vector/passes/schedule.h"

namespace qnag {
namespace {

void append_in_order(const std::vector<const Rotation*>& rotations, std::vector<Step>& steps) {
  for (const Rotation* rotation : rotations) {
    const StepKind kind = rotation->controls.empty() ? StepKind::turns : StepKind::alone;
    if (steps.empty() || kind == StepKind::alone || steps.back().kind != kind) steps.push_back({kind});
    steps.back().rotations.push_back(rotation);
  }
}

}  // namespace

void form_steps(const TileWork& work, int qubits, std::vector<Step>& steps) {
  constexpr std::size_t kMinForATable = 3;  // fewer phases are cheaper as turns
  RotationQueue queue(work.rotations, qubits);
  while (!queue.empty()) {
    append_in_order(queue.take([](const Rotation& rotation) { return !rotation.is_phase(); }), steps);
    auto phases = queue.take([](const Rotation& rotation) { return rotation.is_phase(); });
    if (!steps.empty() && steps.back().kind == StepKind::phases) {
      std::ranges::copy(phases, std::back_inserter(steps.back().rotations));
    } else if (phases.size() >= kMinForATable) {
      steps.push_back({StepKind::phases, std::move(phases)});
    } else {
      append_in_order(phases, steps);
    }
  }
}

}  // namespace qnag
