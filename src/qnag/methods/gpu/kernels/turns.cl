// Rotations of a thread's members. Each turns pairs (u, v) of real numbers by half its angle, to
// (c u - s v, c v + s u). A real one pairs the real parts of two amplitudes, and their imaginary parts alike.
// An imaginary one pairs the imaginary part of each amplitude's partner with its own real part; a phase is
// one with no flip.
//
// Backward, lambda turns with psi, and the slope by the angle is the sum of lambda_v psi_u - lambda_u psi_v.

typedef struct {
  Complex psi[MEMBERS];
  Complex lambda[MEMBERS];  ///< backward only
} Members;

/// What a thread needs to make turns.
typedef struct {
  bool backward;
  unsigned worker;
  GLOBAL const struct TurnTerm* terms;
  GLOBAL const Complex* half_angles;  ///< of its row, one for each term
  SHARED Shares* slots;               ///< of the sweep
  Real carried;                       ///< toward the next slot
} Turner;

/// With `by` = (c, s). Sheared, `by` = (s / (1 + c), s), and it takes three multiply-adds instead of four.
FUNCTION void turn_pair(bool is_sheared, Complex by, Real* u, Real* v) {
  if (is_sheared) {
    *u -= by.re * *v;
    *v += by.im * *u;
    *u -= by.re * *v;
  } else {
    const Real from_u = by.im * *u;
    const Real from_v = by.im * *v;
    *u = fma(by.re, *u, -from_v);
    *v = fma(by.re, *v, from_u);
  }
}

FUNCTION void turn_state(bool is_real, bool is_sheared, Complex by, unsigned m, unsigned flip,
                         Complex* state) {
  if (is_real) {
    turn_pair(is_sheared, by, &state[m].re, &state[m ^ flip].re);
    turn_pair(is_sheared, by, &state[m].im, &state[m ^ flip].im);
  } else {
    turn_pair(is_sheared, by, &state[m ^ flip].im, &state[m].re);
  }
}

/// Turns member m with member m ^ flip.
FUNCTION void turn_member(const Turner* turner, bool is_real, bool is_sheared, Complex by, unsigned m,
                          unsigned flip, Members* members) {
  turn_state(is_real, is_sheared, by, m, flip, members->psi);
  if (turner->backward) turn_state(is_real, is_sheared, by, m, flip, members->lambda);
}

/// `sum` plus that turn's share of the slope or, if it is odd, minus it.
FUNCTION Real add_slope(Real sum, unsigned odd, bool is_real, unsigned m, unsigned flip,
                        const Members* members) {
  const Complex psi = members->psi[m];
  const Complex lambda = members->lambda[m];
  const Complex other_psi = members->psi[m ^ flip];
  const Complex other_lambda = members->lambda[m ^ flip];
  if (!is_real)
    return sum + negated_if(odd, lambda.re) * other_psi.im - negated_if(odd, other_lambda.im) * psi.re;
  sum = sum + negated_if(odd, other_lambda.re) * psi.re - negated_if(odd, lambda.re) * other_psi.re;
  return sum + negated_if(odd, other_lambda.im) * psi.im - negated_if(odd, lambda.im) * other_psi.im;
}

/// A real rotation visits only one member of each pair.
FUNCTION bool is_visited(bool is_real, unsigned m, unsigned flip) { return !is_real || m < (m ^ flip); }

FUNCTION Complex conjugated_if(unsigned odd, Complex by) { return complex_of(by.re, negated_if(odd, by.im)); }

/// Turns all the members, those with odd parity(member & pattern) the other way. Returns the slope.
FUNCTION Real turn_all(const Turner* turner, bool is_real, bool is_sheared, Complex by, unsigned flip,
                       unsigned pattern, Members* members) {
  Real slopes[2] = {0, 0};  // two chains of additions wait less than one
  FOR_EACH_MEMBER(m) {
    if (!is_visited(is_real, m, flip)) continue;
    const unsigned odd = parity_of(m & pattern);
    if (turner->backward)
      slopes[parity_of(m)] = add_slope(slopes[parity_of(m)], odd, is_real, m, flip, members);
    turn_member(turner, is_real, is_sheared, conjugated_if(odd, by), m, flip, members);
  }
  return slopes[0] + slopes[1];
}

/// As wide as an address, so that adding to it costs nothing.
FUNCTION Index first_term(struct Turn turn) { return turn.first_term; }

/// In the lowest bit: whether this thread has the term's angle negated.
FUNCTION unsigned sign_of(const Turner* turner, struct TurnTerm term) {
  return COUNT_ONES(turner->worker & term.check);
}

/// The term's half angle for this thread, and negated again to undo it.
FUNCTION Complex half_angle(const Turner* turner, Index t, bool is_sheared) {
  const unsigned sign = sign_of(turner, turner->terms[t]) ^ turner->backward;
  const Complex by = turner->half_angles[t];
  return complex_of(is_sheared ? with_sign(sign, by.re) : by.re, with_sign(sign, by.im));
}

FUNCTION void add_share(Turner* turner, struct TurnTerm term, Real slope) {
  turner->carried += (Real)term.weight * slope;
  if (term.slot != kNoSlot) turner->slots[term.slot].by_thread[THREAD] = turner->carried;
  turner->carried = term.slot != kNoSlot ? 0 : turner->carried;
}

/// Terms must come from the last to the first.
FUNCTION void add_gradient(Turner* turner, Index t, Real slope) {
  if (turner->backward)
    add_share(turner, turner->terms[t], with_sign(sign_of(turner, turner->terms[t]), slope));
}

FUNCTION void add_layer_gradients(Turner* turner, struct Turn turn, const Real* slopes) {
  FOR_EACH_MEMBER_BIT(i)
  add_gradient(turner, first_term(turn) + (kMemberBits - 1 - i), slopes[kMemberBits - 1 - i]);
}

FUNCTION void turn_layer(Turner* turner, struct Turn turn, bool is_real, Members* members) {
  Complex by[kMemberBits];
  Real slopes[kMemberBits];
  FOR_EACH_MEMBER_BIT(i) by[i] = half_angle(turner, first_term(turn) + i, true);
  FOR_EACH_MEMBER_BIT(i) {
    slopes[i] = 0;
    if ((turn.members >> i & 1) != 0) slopes[i] = turn_all(turner, is_real, true, by[i], 1U << i, 0, members);
  }
  add_layer_gradients(turner, turn, slopes);
}

/// Each member turns once, by the signed sum of the angles. The member with all bits flipped turns the other
/// way.
FUNCTION void turn_phase_layer(Turner* turner, struct Turn turn, Members* members) {
  Complex sums[MEMBERS / 2];
  sums[0] = half_angle(turner, first_term(turn) + (kMemberBits - 1), false);
  FOR_EACH_MEMBER_BIT(i) {
    const Complex by = half_angle(turner, first_term(turn) + i, false);
    FOR_EACH_MEMBER(m) {
      if (i + 1 == kMemberBits || m >= 1U << i) continue;
      Complex* const less = &sums[m | 1U << i];
      *less = sums[m];
      turn_pair(false, conjugated_if(1, by), &less->re, &less->im);
      turn_pair(false, by, &sums[m].re, &sums[m].im);
    }
  }
  Real slopes[kMemberBits];
  FOR_EACH_MEMBER(m) {
    if (m >= MEMBERS / 2) continue;
    const unsigned opposite = MEMBERS - 1 - m;
    const Real slope = turner->backward
                           ? add_slope(add_slope(0, 0, false, m, 0, members), 1, false, opposite, 0, members)
                           : 0;
    FOR_EACH_MEMBER_BIT(i) slopes[i] = m == 0 ? slope : slopes[i] + negated_if(m >> i & 1, slope);
    turn_member(turner, false, false, sums[m], m, 0, members);
    turn_member(turner, false, false, conjugated_if(1, sums[m]), opposite, 0, members);
  }
  add_layer_gradients(turner, turn, slopes);
}

/// The terms' angles add up, and each has the same slope but for its sign.
FUNCTION void turn_phase_product(Turner* turner, struct Turn turn, Members* members) {
  Complex by = half_angle(turner, turn.first_term, false);
#pragma unroll 1
  for (unsigned t = turn.first_term + 1; t < turn.end_term; ++t)
    turn_pair(false, half_angle(turner, t, false), &by.re, &by.im);
  Real slope = 0;
  WITH_CONSTANT(pattern, turn.members, slope = turn_all(turner, false, false, by, 0, pattern, members));
#pragma unroll 1
  for (unsigned t = turn.end_term; turner->backward && t > turn.first_term; --t)
    add_gradient(turner, t - 1, slope);
}

/// As `turn_all`, where a bit for each member says at run time whether it is odd, and whether it is left out.
FUNCTION Real turn_some(const Turner* turner, bool is_real, Complex by, unsigned flip, unsigned odd,
                        unsigned left_out, Members* members) {
  Real slope = 0;
  FOR_EACH_MEMBER(m) {
    if (!is_visited(is_real, m, flip)) continue;
    const bool is_in = (left_out >> m & 1) == 0;
    if (turner->backward)
      slope += with_sign(odd >> m, is_in ? add_slope(0, 0, is_real, m, flip, members) : 0);
    const Complex own = complex_of(is_in ? by.re : 1, with_sign(odd >> m, is_in ? by.im : 0));
    turn_member(turner, is_real, false, own, m, flip, members);
  }
  return slope;
}

FUNCTION void turn_rotation(Turner* turner, struct Turn turn, Members* members) {
  unsigned left_out = 0;
#pragma unroll 1
  for (unsigned t = turn.first_term + 1; t < turn.end_term; ++t) {
    const struct TurnTerm control = turner->terms[t];
    left_out |= control.odd_members ^ (0U - (sign_of(turner, control) & 1));
  }
  const unsigned odd = turner->terms[turn.first_term].odd_members;
  const Complex by = half_angle(turner, turn.first_term, false);
  Real slope = 0;
  if (turn.kind == kRealRotation) {
    WITH_CONSTANT(flip, turn.members, slope = turn_some(turner, true, by, flip, odd, left_out, members));
  } else {
    WITH_CONSTANT(flip, turn.members, slope = turn_some(turner, false, by, flip, odd, left_out, members));
  }
  add_gradient(turner, turn.first_term, slope);
}

FUNCTION void make_turn(Turner* turner, struct Turn turn, Members* members) {
  if (turn.kind == kRealLayer) {
    turn_layer(turner, turn, true, members);
  } else if (turn.kind == kPhaseLayer) {
    turn_phase_layer(turner, turn, members);
  } else if (turn.kind == kImaginaryLayer) {
    turn_layer(turner, turn, false, members);
  } else if (turn.kind == kPhaseProduct) {
    turn_phase_product(turner, turn, members);
  } else {
    turn_rotation(turner, turn, members);
  }
}
