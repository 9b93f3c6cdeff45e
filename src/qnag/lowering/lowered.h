#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "qnag/circuit/output.h"
#include "qnag/lowering/rotations/rewrites.h"

namespace qnag {

/// The images of a qubit's X and Z.
struct FramedQubit {
  PhasedPauli x;
  PhasedPauli z;
  std::optional<bool> control;  ///< if it is one, the value that it must have
};

/// A transform in the frame of its moment.
struct FramedTransform {
  std::shared_ptr<const Transform> transform;
  std::vector<AffineExpr> angles;
  std::vector<FramedQubit> qubits;  ///< its own, then its controls
  std::vector<PauliSum> generator;  ///< of an evolution, controls and all: the part that each time multiplies
};

struct Stretch {
  std::vector<Rotation> rotations;
  FramedTransform then;
};

/// A static circuit as merged rotations behind a frame.
struct Lowered {
  Framing framing;
  Frame frame;
  std::vector<Rotation> rotations;  ///< those after the last transform
  std::vector<PauliSum> readouts;   ///< in the frame
  std::vector<Stretch> earlier;
};

/// The ways to lower a circuit that are worth planning, the shortest first, each cut to the readouts' light
/// cone. With outputs, each ends in a frame that only permutes.
std::vector<Lowered> lower_each_way(const Circuit& circuit, std::span<const PauliSum> readouts,
                                    const std::vector<Framing>& framings = {Framing::permutations,
                                                                            Framing::cliffords},
                                    std::span<const Output> outputs = {});

/// Likewise for the whole state of a circuit of gates.
std::vector<Lowered> lower_each_way(const Circuit& circuit, const std::vector<Framing>& framings = {
                                                                Framing::permutations, Framing::cliffords});

/// Whether any output depends on the global phase.
bool needs_phase(std::span<const Output> outputs);

}  // namespace qnag
