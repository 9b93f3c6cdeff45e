#pragma once

// What the kernels run. docs/engine.md explains the terms: support, tile, lanes and spectators.

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "qnag/circuit/circuit.h"
#include "qnag/expr/graph.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {

constexpr int kMaxTileBits = 13;

/// An index within a tile, of an entry or of a vector. An entry is two vectors: the real and the imaginary
/// parts of some amplitudes or, if the plan is real, two lots of amplitudes.
using TileIndex = std::uint32_t;

/// Linear algebra on those indices.
using TileMasks = BasicMaskList<kMaxTileBits + 1>;
using TileDualBasis = BasicDualBasis<kMaxTileBits + 1>;
using IndependentFlips = IndependentSet<kMaxTileBits + 1>;

/// Visits every XOR of some directions, the first changing fastest: at ^= step(i) after visit i.
struct Walk {
  std::uint32_t count = 1;
  std::array<std::uint16_t, kMaxTileBits + 2> steps{};

  Walk() = default;
  explicit Walk(std::span<const Mask> directions) : count(1U << directions.size()) {
    Mask sum = 0;
    for (std::size_t i = 0; i < directions.size(); ++i)
      steps[i] = static_cast<std::uint16_t>(sum ^= directions[i]);
  }
  [[nodiscard]] TileIndex step(std::uint32_t visit) const { return steps[std::countr_zero(visit + 1)]; }
};

/// The part of a parity check that the spectators and the lane decide: parity(origin & tile) ^ parity(lane &
/// lanes) ^ flip.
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

/// With the part of an amplitude as one more bit of its index, -i P is real for any Pauli product P:
/// (-i P psi)[j] = +-(-1)^parity(j & check) psi[j ^ flip]. So one kind of kernel turns about them all.
struct Turn {
  TileIndex flip = 0;  ///< these two are of a vector's index
  TileIndex check = 0;
  std::uint8_t lane_flip = 0;
  SignedAngle angle;  ///< with the rest of the sign
};

constexpr int kMaxSweepTurns = 4;

enum class SweepKind : std::uint8_t {
  any,
  uniform,       ///< no pair is negated, so the turns commute
  alternating,   ///< each turn negates the others' pairs, as in a layer of RX, so they too commute
  growing,       ///< each turn doubles the state, and the walks cover only what there was before
  within_lanes,  ///< the turns flip only lanes, and a group is one vector
};

/// A few turns, in order, on groups of vectors that stay in registers. Member m of a group is reached by the
/// flips of the turns in m, which are independent.
struct Sweep {
  int bits = 0;  ///< entries from 2^bits on are zero, after it
  int size = 0;
  SweepKind kind = SweepKind::any;
  bool crosses_lanes = false;
  std::array<Turn, kMaxSweepTurns> turns{};
  std::array<std::uint8_t, kMaxSweepTurns> negated_pairs{};   ///< of each turn, a bit for each pair
  std::array<std::uint32_t, 1U << kMaxSweepTurns> members{};  ///< each one's flip, in bytes
  Walk blocks;  ///< of groups in which each turn has the same signs
  Walk groups;  ///< within a block
};

/// A backward sweep may have fewer turns, since two states share the registers.
struct TurnStage {
  std::vector<Sweep> forward;
  std::vector<Sweep> other_backward;  ///< empty if the forward ones serve, or if no gradient is needed

  /// In forward order.
  [[nodiscard]] const std::vector<Sweep>& backward() const {
    return other_backward.empty() ? forward : other_backward;
  }
};

/// The member of a group that is first in a turn's pair.
constexpr unsigned first_of_pair(int turn, unsigned pair) { return pair + (pair >> turn << turn); }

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

/// Phases as the product of two small tables. A block of entries shares one phase of the outer table.
struct SplitPhaseStage {
  PhaseTree inner;  ///< it may be empty
  PhaseTree outer;
  Walk blocks;  ///< visit i takes entry i of the outer table
  Walk entries;
  Walk inner_by_block;  ///< these two go through the inner table, in step with those
  Walk inner_by_entry;
};

/// A turn with controls.
struct ControlledStage {
  struct LocalControl {
    TileIndex offset = 0;  ///< moves the walk to the vectors that meet it, where `unmet` is odd
    SpectatorParity unmet;
  };
  int bits = 0;
  Turn turn;
  std::vector<LocalControl> local_controls;
  std::vector<SpectatorParity> spectator_controls;  ///< the rotation acts where all are even
  Walk blocks;                                      ///< of pairs that have the same signs
  Walk pairs;
};

using Stage = std::variant<TurnStage, PhaseStage, SplitPhaseStage, ControlledStage>;

/// One trip through the state: each tile is gathered, taken through every stage, and put back.
struct Pass {
  int bits_before = 0;  ///< of the index of a tile's entries; it grows as rotations reach new directions
  int bits_after = 0;
  bool rows_in_lanes = false;
  bool is_first = false;
  std::vector<Mask> directions;       ///< of the tile, as indices of the state's entries
  std::vector<Mask> tile_directions;  ///< likewise, the spectators
  std::vector<Stage> stages;
  std::uint32_t first_angle = 0;
  std::uint32_t angle_count = 0;

  [[nodiscard]] std::size_t tiles() const { return std::size_t{1} << tile_directions.size(); }
};

/// The terms of all readouts, grouped so that each group reads the state once.
struct ReadoutTerms {
  struct Term {
    Mask signs = 0;  ///< a parity check on the index of an entry
    std::uint8_t lane_signs = 0;
    std::uint32_t readout = 0;
    double weight = 0;
  };
  struct Group {
    Mask flip = 0;
    std::uint8_t lane_flip = 0;
    bool swaps_parts =
        false;  ///< of the partner's entry. For complex amplitudes these two together are a factor -i
    bool negates_second = false;
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    [[nodiscard]] bool is_lone() const { return end - first == 1; }
  };
  std::vector<Group> groups;  ///< those of one term come last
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
  /// True: a row in each lane. False: one state at a time, with its lowest bits in the lanes.
  bool rows_in_lanes = false;
  int lane_bits = 0;
  bool keeps_phase = false;
  bool is_real = false;
  bool goes_back = true;     ///< if not, it must never be run backward
  bool is_one_tile = false;  ///< then the state stays in the scratch
  Span support;              ///< bit i of a stored index stands for basis vector i
  std::vector<Pass> passes;
  std::vector<TransformStage> transforms;
  std::vector<AffineExpr> angles;
  ReadoutTerms readout;
  std::size_t stored_phases = 0;  ///< numbers

  /// The lowest bits of an index lie in the lanes, and then perhaps one chooses a vector of the entry.
  [[nodiscard]] int bits_in_lanes() const { return rows_in_lanes ? 0 : lane_bits; }
  [[nodiscard]] int bits_in_entry() const { return bits_in_lanes() + (is_real ? 1 : 0); }

  /// A state has 2^this entries.
  [[nodiscard]] int entry_bits() const {
    return std::max(kReadoutChunkBits, support.dimension() - bits_in_entry());
  }

  [[nodiscard]] int tile_bits() const {
    int bits = is_one_tile ? entry_bits() : kReadoutChunkBits;
    for (const Pass& pass : passes) bits = std::max(bits, pass.bits_after);
    return bits;
  }
};

}  // namespace qnag
