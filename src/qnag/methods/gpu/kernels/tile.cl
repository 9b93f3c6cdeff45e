// What every pass shares: a thread's place, moving tiles, and adding up slots.

#define ALL_INDICES 0xffffffffU

/// An amplitude, or the two numbers that a turn takes from its angle.
typedef struct __attribute__((aligned(2 * sizeof(Real)))) {
  Real re;
  Real im;
} Complex;

typedef struct {
  Complex amplitudes[1 << TILE_BITS];
} Tiles;

/// Each thread's share of one slot. The odd length puts a thread's shares of different slots in different
/// banks.
typedef struct {
  Real by_thread[THREADS + 1];
} Shares;

typedef struct {
  bool is_busy;  ///< false for the spare teams of the last block
  unsigned team_bits;
  unsigned in_team;
  unsigned worker;
  unsigned tile_start;  ///< in shared memory
  unsigned row;
} Place;

FUNCTION unsigned parity_of(unsigned bits) { return COUNT_ONES(bits) & 1; }

/// For a sign that is known when it is compiled, and then costs nothing.
FUNCTION Real negated_if(unsigned odd, Real value) { return odd != 0 ? -value : value; }

/// For any other sign, which is the lowest bit of `odd`. One operation on integers spares the busier units.
FUNCTION Real with_sign(unsigned odd, Real value) {
  union {
    Real real;
    RealBits bits;
  } number;
  number.real = value;
  number.bits ^= (RealBits)odd << (8 * sizeof(Real) - 1);
  return number.real;
}

FUNCTION Complex complex_of(Real re, Real im) {
  const Complex number = {re, im};
  return number;
}

FUNCTION Place find_place(const struct Launch* launch) {
  const struct Tiling* const pass = &launch->pass;
  Place place;
  place.team_bits = pass->tile_bits - kMemberBits;
  const unsigned team = THREAD >> place.team_bits;
  const Index unit = launch->first_unit + BLOCK * (THREADS >> place.team_bits) + team;
  const unsigned spectators = pass->bits_after - pass->tile_bits;
  place.is_busy = unit < launch->end_unit;
  place.in_team = THREAD - (team << place.team_bits);
  place.row = (unsigned)(unit >> spectators);
  place.worker = (unsigned)(unit - ((Index)place.row << spectators)) << place.team_bits | place.in_team;
  place.tile_start = team << pass->tile_bits;
  return place;
}

/// Outside sweeps, the members are the top bits of a place in the tile, so that neighbouring threads move
/// neighbouring amplitudes.
FUNCTION unsigned resting_place(Place place, unsigned member) {
  return (place.tile_start + place.in_team) ^ member << place.team_bits;
}

/// The index of the resting member 0.
FUNCTION unsigned first_index(const struct Tiling* pass, Place place) {
  unsigned index = 0;
#pragma unroll
  for (unsigned i = 0; i < 8; ++i) index ^= pass->by_worker[i][place.worker >> 4 * i & 15];
  return index;
}

FUNCTION Index row_start(const struct Launch* launch, Place place) {
  return (Index)place.row << launch->row_bits;
}

/// The highest index that is stored before the pass.
FUNCTION unsigned last_before(const struct Tiling* pass) {
  return (unsigned)(((Index)1 << pass->bits_before) - 1);
}

/// Starts to copy the resting members. Those beyond the `last` index are taken as zero.
FUNCTION void gather(const struct Tiling* pass, Place place, unsigned first, unsigned last,
                     GLOBAL const Complex* state, SHARED Tiles* tiles) {
  FOR_EACH_MEMBER(m) {
    const unsigned index = first ^ pass->by_member[m];
    SHARED Complex* const to = &tiles->amplitudes[resting_place(place, m)];
    if (index <= last) {
      START_COPY(to, state + index);
    } else {
      *to = complex_of(0, 0);
    }
  }
}

FUNCTION void store_members(const struct Tiling* pass, unsigned first, unsigned last, const Complex* members,
                            GLOBAL Complex* state) {
  FOR_EACH_MEMBER(m) {
    const unsigned index = first ^ pass->by_member[m];
    if (index <= last) state[index] = members[m];
  }
}

FUNCTION void take_from_rest(Place place, SHARED const Tiles* tiles, Complex* members) {
  FOR_EACH_MEMBER(m) members[m] = tiles->amplitudes[resting_place(place, m)];
}

FUNCTION void scatter(const struct Tiling* pass, Place place, unsigned first, unsigned last,
                      SHARED const Tiles* tiles, GLOBAL Complex* state) {
  Complex members[MEMBERS];
  take_from_rest(place, tiles, members);
  store_members(pass, first, last, members, state);
}

/// Writes sums[segment][slot] for each segment of this block. The order of the additions is fixed, so the
/// same input gives the same bits.
FUNCTION void add_up_shares(const struct Launch* launch, struct Stretch stretch, SHARED const Shares* slots,
                            GLOBAL double* sums) {
  const struct Tiling* const pass = &launch->pass;
  const unsigned team_bits = pass->tile_bits - kMemberBits;
  const unsigned bits = team_bits < kSegmentBits ? team_bits : kSegmentBits;
  const Index busy_segments = (launch->end_unit - launch->first_unit) << (team_bits - bits);
  for (unsigned task = THREAD; task < (THREADS >> bits) * kSlotsAtOnce; task += THREADS) {
    const unsigned slot = task % kSlotsAtOnce;
    const unsigned segment = task / kSlotsAtOnce;
    const Index of_launch = BLOCK * (THREADS >> bits) + segment;
    if (slot >= stretch.slots || of_launch >= busy_segments) continue;
    SHARED const Real* const own = &slots[slot].by_thread[segment << bits];
    Real sum = 0;
    if (bits == kSegmentBits) {
#pragma unroll
      for (unsigned i = 0; i < 1 << kSegmentBits; i += 4)
        sum += (own[i] + own[i + 1]) + (own[i + 2] + own[i + 3]);
    } else {
      for (unsigned i = 0; i < 1U << bits; ++i) sum += own[i];
    }
    sums[of_launch * pass->slots + stretch.first_slot + slot] = sum;
  }
}

FUNCTION Index entry_of(struct RowLayout layout, unsigned row, Index i) {
  const unsigned r = row + layout.first_row;
  return ((Index)(r / layout.together) * layout.width + i) * layout.together + r % layout.together;
}
