// A pass of the readouts takes every term whose flip stays within its tiles.

/// The amplitude that a group's terms bring to a resting member, but for the worker's sign.
FUNCTION Complex partner_of(unsigned m, bool is_imaginary, unsigned pattern, unsigned flip, Place place,
                            SHARED const Tiles* psi) {
  const Complex partner = psi->amplitudes[resting_place(place, m) ^ flip];
  const unsigned odd = parity_of(m & pattern);
  return is_imaginary ? complex_of(negated_if(odd, partner.im), negated_if(odd ^ 1, partner.re))
                      : complex_of(negated_if(odd, partner.re), negated_if(odd, partner.im));
}

FUNCTION Real overlap_with_partners(bool is_imaginary, unsigned pattern, unsigned flip, Place place,
                                    SHARED const Tiles* psi, const Complex* members) {
  Real sums[2] = {0, 0};
  FOR_EACH_MEMBER(m) {
    const Complex partner = partner_of(m, is_imaginary, pattern, flip, place, psi);
    sums[0] += members[m].re * partner.re;
    sums[1] += members[m].im * partner.im;
  }
  return sums[0] + sums[1];
}

FUNCTION void add_partners(bool is_imaginary, unsigned pattern, unsigned flip, Place place,
                           SHARED const Tiles* psi, Real factor, Complex* members) {
  FOR_EACH_MEMBER(m) {
    const Complex partner = partner_of(m, is_imaginary, pattern, flip, place, psi);
    members[m].re += factor * partner.re;
    members[m].im += factor * partner.im;
  }
}

/// The sum of a group's weights, each with this worker's sign.
FUNCTION Real weight_of(struct ReadoutGroup group, GLOBAL const struct ReadoutTerm* terms, Place place) {
  terms += group.first_term;
  Real sum = 0;
#pragma unroll 4
  for (int t = 0; t < group.terms; ++t) {
    const struct ReadoutTerm term = terms[t];
    sum += with_sign(COUNT_ONES(place.worker & term.check), (Real)term.weight);
  }
  return sum;
}

typedef struct {
  Tiles psi;
  Shares slots[kSlotsAtOnce];
} MeasureMemory;

FUNCTION void measure_stretch(struct Stretch stretch, GLOBAL const struct ReadoutGroup* groups,
                              GLOBAL const struct ReadoutTerm* terms, Place place,
                              SHARED MeasureMemory* memory) {
  Complex own[MEMBERS];
  take_from_rest(place, &memory->psi, own);
  Real overlap = 0;
  Real carried = 0;
#pragma unroll 1
  for (unsigned g = stretch.first; g < stretch.end; ++g) {
    const struct ReadoutGroup group = groups[g];
    const Real weight = weight_of(group, terms, place);
    const bool is_new = !group.is_like_last || g == stretch.first;
    if (is_new && group.is_imaginary) {
      WITH_CONSTANT(pattern, group.pattern,
                    overlap = overlap_with_partners(true, pattern, group.flip, place, &memory->psi, own));
    } else if (is_new) {
      WITH_CONSTANT(pattern, group.pattern,
                    overlap = overlap_with_partners(false, pattern, group.flip, place, &memory->psi, own));
    }
    carried += weight * overlap;
    if (group.slot == kNoSlot) continue;
    memory->slots[group.slot].by_thread[THREAD] = carried;
    carried = 0;
  }
}

/// Each slot is a part of one readout's expectation.
KERNEL(BACKWARD_BLOCKS)
measure_pass(IN_PLACE struct Launch launch, GLOBAL const struct Stretch* stretches,
             GLOBAL const struct ReadoutGroup* groups, GLOBAL const struct ReadoutTerm* terms,
             GLOBAL const Complex* psi, GLOBAL double* sums) {
  SHARED_MEMORY(MeasureMemory, memory);
  const struct Tiling* const pass = &launch.pass;
  const Place place = find_place(&launch);
  if (place.is_busy)
    gather(pass, place, first_index(pass, place), ALL_INDICES, psi + row_start(&launch, place), &memory->psi);
  FINISH_COPIES();
  BARRIER();
  for (unsigned i = pass->first_stretch; i < pass->end_stretch; ++i) {
    if (place.is_busy) measure_stretch(stretches[i], groups, terms, place, memory);
    BARRIER();
    add_up_shares(&launch, stretches[i], memory->slots, sums);
    BARRIER();
  }
}

/// lambda += the sum of cotangent * term * psi over a pass's groups. Readout r's cotangent is at r * step.
FUNCTION void apply_groups(const struct Tiling* pass, GLOBAL const struct ReadoutGroup* groups,
                           GLOBAL const struct ReadoutTerm* terms, GLOBAL const double* cotangents,
                           unsigned step, Place place, SHARED const Tiles* psi, Complex* lambda) {
  Real factor = 0;
#pragma unroll 1
  for (unsigned g = pass->end; g > pass->first; --g) {
    const struct ReadoutGroup group = groups[g - 1];
    const Real cotangent = (Real)cotangents[group.readout * step];
    factor += cotangent * weight_of(group, terms, place);
    if (group.is_like_last) continue;
    if (group.is_imaginary) {
      WITH_CONSTANT(pattern, group.pattern,
                    add_partners(true, pattern, group.flip, place, psi, factor, lambda));
    } else {
      WITH_CONSTANT(pattern, group.pattern,
                    add_partners(false, pattern, group.flip, place, psi, factor, lambda));
    }
    factor = 0;
  }
}

typedef struct {
  Tiles psi;
  Tiles lambda;
  Shares overlap;
} ApplyMemory;

/// Adds this pass's terms to lambda, which the first pass sets. Its slot, if it has one, is <psi|lambda>.
KERNEL(APPLY_BLOCKS)
apply_pass(IN_PLACE struct Launch launch, GLOBAL const struct ReadoutGroup* groups,
           GLOBAL const struct ReadoutTerm* terms, unsigned is_first, struct RowLayout layout,
           GLOBAL const double* cotangents, GLOBAL const Complex* psi, GLOBAL Complex* lambdas,
           GLOBAL double* sums) {
  SHARED_MEMORY(ApplyMemory, memory);
  const struct Tiling* const pass = &launch.pass;
  const Place place = find_place(&launch);
  const unsigned first = first_index(pass, place);
  if (place.is_busy) {
    gather(pass, place, first, ALL_INDICES, psi + row_start(&launch, place), &memory->psi);
    if (!is_first)
      gather(pass, place, first, ALL_INDICES, lambdas + row_start(&launch, place), &memory->lambda);
  }
  FINISH_COPIES();
  BARRIER();
  if (place.is_busy) {
    Complex lambda[MEMBERS];
    FOR_EACH_MEMBER(m) lambda[m] = complex_of(0, 0);
    if (!is_first) take_from_rest(place, &memory->lambda, lambda);
    apply_groups(pass, groups, terms, cotangents + entry_of(layout, place.row, 0), layout.together, place,
                 &memory->psi, lambda);
    store_members(pass, first, ALL_INDICES, lambda, lambdas + row_start(&launch, place));
    if (pass->slots > 0)
      memory->overlap.by_thread[THREAD] = overlap_with_partners(false, 0, 0, place, &memory->psi, lambda);
  }
  BARRIER();
  const struct Stretch all_slots = {0, 0, 0, pass->slots};
  add_up_shares(&launch, all_slots, &memory->overlap, sums);
}
