#include <algorithm>
#include <ranges>

#include "qnag/methods/state_vector/passes/schedule.h"

namespace qnag {
namespace {

// Turns in their order, and then phases.
struct Layer {
  std::vector<const Rotation*> turns;
  std::vector<const Rotation*> phases;
};

// The earliest layer that the rotation can reach, which may be a new one.
std::size_t earliest_layer(const Rotation& rotation, std::span<const Layer> layers, int patience) {
  const auto blocks = [&](const std::vector<const Rotation*>& earlier) {
    return std::ranges::any_of(std::views::reverse(earlier), [&](const Rotation* other) {
      return --patience < 0 || !other->commutes_with(rotation);
    });
  };
  for (std::size_t layer = layers.size(); layer-- > 0;) {
    if (!rotation.is_phase() && blocks(layers[layer].phases)) return layer + 1;
    if (layer > 0 && blocks(layers[layer].turns)) return layer;
  }
  return 0;
}

void append_in_order(const std::vector<const Rotation*>& rotations, std::vector<Step>& steps) {
  for (const Rotation* rotation : rotations) {
    const StepKind kind = rotation->controls.empty() ? StepKind::turns : StepKind::alone;
    if (steps.empty() || kind == StepKind::alone || steps.back().kind != kind) {
      steps.push_back({kind});
      if (kind == StepKind::turns)
        steps.back().rotations.reserve(std::min<std::size_t>(rotations.size(), 64));
    }
    steps.back().rotations.push_back(rotation);
  }
}

}  // namespace

void form_steps(const TileWork& work, int qubits, std::vector<Step>& steps) {
  constexpr std::size_t kMinForATable = 3;  // fewer phases are cheaper as turns
  std::vector<Layer> layers;
  for (const Rotation* rotation : work.rotations) {
    const std::size_t layer = earliest_layer(*rotation, layers, 8 * look_ahead(qubits));
    if (layer == layers.size()) layers.emplace_back();
    std::vector<const Rotation*>& own = rotation->is_phase() ? layers[layer].phases : layers[layer].turns;
    if (own.empty()) own.reserve(qubits);
    own.push_back(rotation);
  }
  for (auto& [turns, phases] : layers) {
    append_in_order(turns, steps);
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
