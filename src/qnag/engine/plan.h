#pragma once

// What the kernels run. docs/engine.md explains the terms: support, tile, lanes and spectators.

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "qnag/engine/bit_algebra.h"
#include "qnag/expr/graph.h"

namespace qnag {

constexpr int kMostTileBits = 13;

/// An index within a tile. Each entry of a tile is a vector of real parts, then one of imaginary parts.
using TileIndex = std::uint32_t;

/// Visits every XOR of some directions, the first changing fastest: at ^= step(i) after visit i.
struct Walk {
  std::uint32_t count = 1;
  std::array<std::uint16_t, kMostTileBits + 1> steps{};

  Walk() = default;
  explicit Walk(const std::vector<Mask>& directions) : count(1U << directions.size()) {
    for (int i = 0; i < std::ssize(directions); ++i) {
      steps[i] = static_cast<std::uint16_t>(combine(directions, low_bits(i + 1)));
    }
  }
  [[nodiscard]] TileIndex step(std::uint32_t visit) const { return steps[std::countr_zero(visit + 1)]; }
};

/// The part of a parity check that the spectators decide: parity(origin & tile) ^ parity(lane & lanes) ^
/// flip.
struct SpectatorParity {
  Mask tile = 0;
  std::uint8_t lanes = 0;
  bool flip = false;
};

/// An entry of the angle table, negated where `sign` is odd.
struct SignedAngle {
  std::uint32_t index = 0;
  SpectatorParity sign;
};

/// Up to three rotations of a layer, applied while their amplitudes are in registers.
struct Sweep {
  int bits = 0;  ///< amplitudes from 2^bits on are zero, before and after
  int size = 0;
  std::array<TileIndex, 3> flips{};
  std::array<SignedAngle, 3> angles{};
  Walk groups;
};

struct LayerStage {
  bool imaginary = false;
  std::vector<Sweep> forward;   ///< three rotations a sweep
  std::vector<Sweep> backward;  ///< two, since two states share the registers; in forward order
};

/// A product of phases exp(-i angle (-1)^parity(index & mask) / 2), sorted by the highest bit of the mask.
struct PhaseTree {
  std::vector<SignedAngle> everywhere;  ///< mask 0
  std::vector<PhaseTree> by_top_bit;    ///< each with that bit removed
  int shift = 0;                        ///< the index is shifted down by this much first

  [[nodiscard]] int bits() const { return static_cast<int>(by_top_bit.size()); }
  [[nodiscard]] bool empty() const { return everywhere.empty() && by_top_bit.empty(); }
};

enum class PhaseTable : std::uint8_t {
  rebuilt,  ///< for each tile, forward and backward
  kept,     ///< from the forward sweep for the backward one
  shared,   ///< by all rows: built once, with a number for each vector
};

struct PhaseStage {
  PhaseTree tree;
  Walk amplitudes;                          ///< visit i takes entry i of the tree's table, which repeats
  std::vector<std::complex<double>> fixed;  ///< if not empty, a constant factor for each entry of that table
  PhaseTable table = PhaseTable::rebuilt;
  std::size_t stored_at = 0;  ///< in the scratch's stored phases, in numbers
};

/// A rotation with any controls and any Pauli product.
struct GeneralStage {
  struct LocalControl {
    TileIndex offset = 0;  ///< moves the walk to the amplitudes that meet it, where `unmet` is odd
    SpectatorParity unmet;
  };
  int bits = 0;
  bool real = false;
  TileIndex flip = 0;
  TileIndex signs = 0;
  SignedAngle angle;
  std::vector<LocalControl> local_controls;
  std::vector<SpectatorParity> spectator_controls;  ///< the rotation acts where all are even
  Walk pairs;
};

using Stage = std::variant<LayerStage, PhaseStage, GeneralStage>;

/// One trip through the state: each tile is gathered, taken through every stage, and put back.
struct Pass {
  int bits_before = 0;  ///< of the tile; it grows as rotations reach new directions
  int bits_after = 0;
  /// A narrow pass has one tile, the whole state, and no spectator. Its lanes are free to hold rows.
  bool narrow = false;
  bool is_first = false;
  std::vector<Mask> directions;       ///< of the tile, as indices of the state; the lane bits come first
  std::vector<Mask> lane_directions;  ///< the spectators that the lanes of a tile run across
  std::vector<Mask> tile_directions;  ///< the other spectators
  std::vector<Stage> stages;
  std::uint32_t first_angle = 0;
  std::uint32_t angle_count = 0;

  [[nodiscard]] std::size_t tiles() const { return std::size_t{1} << tile_directions.size(); }
};

/// The terms of all readouts, grouped so that each group reads the state once.
struct ReadoutTerms {
  struct Term {
    Mask signs = 0;  ///< a parity check on the index of a vector
    std::uint8_t lane_signs = 0;
    std::uint32_t readout = 0;
    double weight = 0;
  };
  struct Group {
    Mask flip = 0;
    std::uint8_t lane_flip = 0;
    bool imaginary = false;
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    bool plain = false;  ///< one term that only moves whole vectors
  };
  std::vector<Group> groups;  ///< the plain ones last
  std::vector<Term> terms;
};

/// A transform between two passes. Masks are indices of the state.
struct TransformStage {
  std::shared_ptr<const Transform> transform;
  std::size_t passes_before = 0;
  int bits_before = 0;  ///< of the support
  int bits_after = 0;
  std::uint32_t first_angle = 0;

  /// Of a matrix: in a group, its own index i is at origin ^ combine(flips, i), negated where i & negations
  /// is odd.
  Mask origin = 0;
  std::vector<Mask> flips;
  Mask negations = 0;
  std::vector<Mask> groups;  ///< the directions from one group to the others

  /// Of an evolution: a readout for each of its times, and a bound on the size of that readout's eigenvalues.
  ReadoutTerms generator;
  std::vector<double> reaches;
};

/// Readout kernels take this many entries at a time, so no state is shorter.
constexpr int kReadoutChunkBits = 2;

struct Plan {
  /// True: narrow passes, with a row in each lane. False: one state at a time, with its lowest bits in the
  /// lanes.
  bool rows_in_lanes = false;
  int lane_bits = 0;
  bool keeps_phase = false;
  Span support;  ///< bit i of a stored index stands for basis vector i
  std::vector<Pass> passes;
  std::vector<TransformStage> transforms;
  std::vector<AffineExpr> angles;
  ReadoutTerms readout;
  std::size_t stored_phases = 0;  ///< numbers

  /// A state has 2^this entries.
  [[nodiscard]] int entry_bits() const {
    return std::max(kReadoutChunkBits, support.dimension() - (rows_in_lanes ? 0 : lane_bits));
  }

  [[nodiscard]] int tile_bits() const {
    int bits = rows_in_lanes ? entry_bits() : kReadoutChunkBits;
    for (const Pass& pass : passes) bits = std::max(bits, pass.bits_after);
    return bits;
  }
};

}  // namespace qnag
