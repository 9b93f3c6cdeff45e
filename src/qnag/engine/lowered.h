#pragma once

#include <span>
#include <vector>

#include "qnag/engine/passes/passes.h"

namespace qnag {

/// A static circuit as merged rotations behind a frame.
struct Lowered {
  Framing framing;
  Frame frame;
  std::vector<Rotation> rotations;
  std::vector<PauliSum> readouts;  ///< in the frame
};

/// The ways to lower a circuit that are worth planning, the shortest first, each cut to the readouts' light
/// cone.
std::vector<Lowered> lower_each_way(const Circuit& circuit, std::span<const PauliSum> readouts,
                                    const std::vector<Framing>& framings = {Framing::permutations,
                                                                            Framing::cliffords});

/// Likewise for the whole state, in the order of the framings.
std::vector<Lowered> lower_each_way(const Circuit& circuit, const std::vector<Framing>& framings = {
                                                                Framing::permutations, Framing::cliffords});

}  // namespace qnag
