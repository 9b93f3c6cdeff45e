// The tables that the host writes and the kernels read. This is C++, CUDA C and OpenCL C at once.
//
// A block of threads holds 2^TILE_BITS amplitudes in shared memory: one tile, or several small ones. The
// threads of one tile are its *team*. Each thread works on a few amplitudes at a time, its *members*.
// A thread's *worker* number is its tile's number, followed by its place in the team. The parity that a
// Z product takes on an amplitude is then parity(worker & check) ^ parity(member & pattern).

#ifndef ON_DEVICE
#pragma once

#include <cstdint>

namespace qnag::gpu {
using Index = std::uint64_t;
#endif

// NOLINTBEGIN(performance-enum-size): C gives an enum no type
enum {
  kMaxStateBits = 32,  ///< so that an index fits a register
  kMemberBits = 3,
  /// A slot is one sum over all threads, such as a rotation's gradient. A block has room for this many.
  kSlotsAtOnce = 16,
  kNoSlot = 0xff,
  kSegmentBits = 5,  ///< a block adds up each slot over this many threads, or over a smaller team
  kFanBits = 5,      ///< a sum over many numbers is a tree with this many branches at each level
};

/// One trip through the state. A tile spans some directions of the index, and its number the others.
struct Tiling {
  /// While a tile is moved, a member's index is the XOR of an entry for each four bits of its worker's number
  /// and one for its own.
  unsigned by_worker[8][16];
  unsigned by_member[1 << kMemberBits];
  unsigned tile_bits;
  unsigned bits_before;  ///< amplitudes from 2^this on are zero before the pass, and are not stored
  unsigned bits_after;
  unsigned first_stretch;
  unsigned end_stretch;
  unsigned first;  ///< of the sweeps or groups of all its stretches
  unsigned end;
  unsigned slots;
};

/// Sweeps, or groups of a readout, whose slots a block has room for.
struct Stretch {
  unsigned first;
  unsigned end;
  unsigned first_slot;  ///< among those of the pass
  unsigned slots;
};

/// Turns that are made while the members stay in registers. Places are within the tile.
struct __attribute__((aligned(16))) MemberSweep {
  unsigned flips[kMemberBits];  ///< member m lies at member 0's place, XOR those that m selects
  unsigned first_turn;
  unsigned end_turn;
  unsigned threads;           ///< of each team; the others would only find zeros
  unsigned short first_slot;  ///< among those of the stretch
  unsigned short slots;
  /// Member 0 of thread t lies at by_low_bits[t % 16] ^ by_high_bits[t / 16].
  unsigned short by_low_bits[16];
  unsigned short by_high_bits[16];
};

/// A layer has a term for each bit of a member's number.
enum TurnKind {
  kRealLayer,       ///< as RY on each bit
  kImaginaryLayer,  ///< as RX
  kPhaseLayer,      ///< as RZ
  kPhaseProduct,    ///< any number of Z rotations with one pattern
  kRealRotation,    ///< these two have any flip and pattern, and their later terms are controls
  kImaginaryRotation,
};
// NOLINTEND(performance-enum-size)

struct __attribute__((aligned(16))) Turn {
  unsigned kind;
  unsigned members;  ///< the bits that a layer turns, a product's pattern, or a rotation's flip
  unsigned first_term;
  unsigned end_term;
};

struct __attribute__((aligned(16))) TurnTerm {
  unsigned check;
  /// Bit m is set if, for an even worker, member m has the angle negated or fails the control.
  unsigned short odd_members;
  /// Of the sweep. With none, its share goes to the slot of the nearest term before it that has one.
  unsigned short slot;
  double weight;  ///< of the slot's angle in the term's own
};

/// A term's angle is offset + weight * one of the plan's angles.
struct TermAngle {
  double offset;
  double weight;
  unsigned angle;
  unsigned is_sheared;
};

/// Terms of one readout with one flip and one pattern. Each maps psi to +-psi[index ^ flip], times -i in an
/// imaginary group.
struct __attribute__((aligned(16))) ReadoutGroup {
  unsigned short flip;
  unsigned char pattern;
  unsigned char is_imaginary;
  unsigned char is_like_last;  ///< it differs from the group before it only in its readout and terms
  /// Of the stretch. With none, its share goes to the slot of the nearest group after it that has one.
  unsigned char slot;
  unsigned short terms;
  unsigned first_term;
  unsigned readout;
};

struct __attribute__((aligned(16))) ReadoutTerm {
  double weight;
  unsigned check;
};

/// An entry of a sparse matrix, whose rows lie one after another.
struct Weighted {
  double weight;
  Index column;
};

/// Where a matrix keeps each row of a batch: entry i of row r is at
/// ((r + first_row) / together * width + i) * together + (r + first_row) % together.
struct RowLayout {
  unsigned first_row;
  unsigned width;
  unsigned together;
};

/// One launch of a pass. Unit u is tile u % tiles of row u / tiles.
struct Launch {
  struct Tiling pass;
  Index first_unit;
  Index end_unit;
  unsigned row_bits;  ///< each row's state has room for 2^this amplitudes
  unsigned terms;     ///< in each row's table of half angles
};

#ifndef ON_DEVICE
}  // namespace qnag::gpu
#endif
