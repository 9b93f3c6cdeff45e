// A pass gathers each tile into shared memory, takes it through every sweep, and puts it back once.

/// `lambda` and the turner's slots are used backward only.
FUNCTION void make_sweep(GLOBAL const struct MemberSweep* own, GLOBAL const struct Turn* turns, Place place,
                         Turner turner, SHARED Tiles* psi, SHARED Tiles* lambda) {
  if (!place.is_busy) return;
  if (place.in_team >= own->threads) {
    for (unsigned slot = 0; turner.backward && slot < own->slots; ++slot)
      turner.slots[slot].by_thread[THREAD] = 0;
    return;
  }
  // Each turn is asked for one turn early, since the wait for a table is as long as a turn.
  const unsigned turn_count = own->end_turn - own->first_turn;
  if (turn_count == 0) return;
  GLOBAL const struct Turn* coming = turns + (turner.backward ? own->end_turn - 1 : own->first_turn);
  struct Turn next = *coming;
  unsigned places[MEMBERS];
  Members members;
  FOR_EACH_MEMBER(m) {
    places[m] =
        place.tile_start ^ own->by_low_bits[place.in_team % 16] ^ own->by_high_bits[place.in_team / 16];
    FOR_EACH_MEMBER(i) {
      if ((m >> i & 1) != 0) places[m] ^= own->flips[i];
    }
    members.psi[m] = psi->amplitudes[places[m]];
    if (turner.backward) members.lambda[m] = lambda->amplitudes[places[m]];
  }
#pragma unroll 1
  for (unsigned left = turn_count; left > 0; --left) {
    const struct Turn turn = next;
    if (left > 1) next = *(turner.backward ? --coming : ++coming);
    make_turn(&turner, turn, &members);
  }
  FOR_EACH_MEMBER(m) {
    psi->amplitudes[places[m]] = members.psi[m];
    if (turner.backward) lambda->amplitudes[places[m]] = members.lambda[m];
  }
}

/// `from` and `to` may be the same states.
KERNEL(FORWARD_BLOCKS)
forward_pass(IN_PLACE struct Launch launch, GLOBAL const struct MemberSweep* sweeps,
             GLOBAL const struct Turn* turns, GLOBAL const struct TurnTerm* terms,
             GLOBAL const Complex* half_angles, GLOBAL const Complex* from, GLOBAL Complex* to) {
  SHARED_MEMORY(Tiles, psi);
  const struct Tiling* const pass = &launch.pass;
  const Place place = find_place(&launch);
  const Turner turner = {false, place.worker, terms, half_angles + (Index)place.row * launch.terms, 0, 0};
  const unsigned first = first_index(pass, place);
  if (pass->bits_before == 0) {
    FOR_EACH_MEMBER(m) psi->amplitudes[resting_place(place, m)] = complex_of(m == 0 && first == 0 ? 1 : 0, 0);
  } else if (place.is_busy) {
    gather(pass, place, first, last_before(pass), from + row_start(&launch, place), psi);
  }
  FINISH_COPIES();
  BARRIER();
  for (unsigned s = pass->first; s < pass->end; ++s) {
    make_sweep(sweeps + s, turns, place, turner, psi, psi);
    BARRIER();
  }
  if (place.is_busy) scatter(pass, place, first, ALL_INDICES, psi, to + row_start(&launch, place));
}

typedef struct {
  Tiles psi;
  Tiles lambda;
  Shares slots[kSlotsAtOnce];
} BackwardMemory;

/// The adjoint method: undoes the pass on psi and lambda, and reads each rotation's derivative between them.
/// Where psi is zero, lambda cannot matter, so both shrink with the support.
KERNEL(BACKWARD_BLOCKS)
backward_pass(IN_PLACE struct Launch launch, GLOBAL const struct Stretch* stretches,
              GLOBAL const struct MemberSweep* sweeps, GLOBAL const struct Turn* turns,
              GLOBAL const struct TurnTerm* terms, GLOBAL const Complex* half_angles, GLOBAL Complex* psi,
              GLOBAL Complex* lambda, GLOBAL double* sums) {
  SHARED_MEMORY(BackwardMemory, memory);
  const struct Tiling* const pass = &launch.pass;
  const Place place = find_place(&launch);
  Turner turner = {true, place.worker, terms, half_angles + (Index)place.row * launch.terms, 0, 0};
  const unsigned first = first_index(pass, place);
  if (place.is_busy) {
    gather(pass, place, first, ALL_INDICES, psi + row_start(&launch, place), &memory->psi);
    gather(pass, place, first, ALL_INDICES, lambda + row_start(&launch, place), &memory->lambda);
  }
  FINISH_COPIES();
  for (unsigned i = pass->end_stretch; i > pass->first_stretch; --i) {
    const struct Stretch stretch = stretches[i - 1];
    for (unsigned s = stretch.end; s > stretch.first; --s) {
      BARRIER();  // PoCL 5 crashes on nested loops that end in theirs
      GLOBAL const struct MemberSweep* const sweep = sweeps + (s - 1);
      turner.slots = memory->slots + sweep->first_slot;
      make_sweep(sweep, turns, place, turner, &memory->psi, &memory->lambda);
    }
    BARRIER();
    add_up_shares(&launch, stretch, memory->slots, sums);
  }
  if (place.is_busy && pass->bits_before > 0) {
    scatter(pass, place, first, last_before(pass), &memory->psi, psi + row_start(&launch, place));
    scatter(pass, place, first, last_before(pass), &memory->lambda, lambda + row_start(&launch, place));
  }
}
