#include "qnag/engine/lowered.h"

#include <algorithm>
#include <utility>

#include "qnag/base/error.h"

namespace qnag {
namespace {

std::vector<Lowered> lower_and_add_up(const Circuit& circuit, const std::vector<Framing>& framings) {
  std::vector<Lowered> ways;
  for (const Framing framing : framings) {
    Frame frame(circuit.qubits);
    auto rotations = lower_gates(circuit.angles, circuit.operations, framing, frame);
    if (!rotations) continue;
    merge_rotations(*rotations);
    ways.push_back({framing, std::move(frame), std::move(*rotations)});
  }
  if (ways.empty()) reject("this circuit's controlled gates need the framing 'permutations'");
  return ways;
}

}  // namespace

std::vector<Lowered> lower_each_way(const Circuit& circuit, std::span<const PauliSum> readouts,
                                    const std::vector<Framing>& framings) {
  std::vector<Lowered> ways = lower_and_add_up(circuit, framings);
  for (Lowered& way : ways) {
    for (const PauliSum& readout : readouts) way.readouts.push_back(way.frame.image(readout));
    keep_light_cone(way.rotations, way.readouts);
    merge_equal_flips(way.rotations);
  }
  std::ranges::stable_sort(ways, {}, [](const Lowered& way) { return way.rotations.size(); });
  while (ways.back().rotations.size() > 8 * ways.front().rotations.size()) ways.pop_back();
  return ways;
}

std::vector<Lowered> lower_each_way(const Circuit& circuit, const std::vector<Framing>& framings) {
  std::vector<Lowered> ways = lower_and_add_up(circuit, framings);
  for (Lowered& way : ways) merge_equal_flips(way.rotations);
  return ways;
}

}  // namespace qnag
