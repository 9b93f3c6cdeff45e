// The small kernels around the passes. Each thread computes one number, of `count`.

FUNCTION Index own_number(void) { return BLOCK * THREADS + THREAD; }

/// Entry i of a sparse matrix times a row.
FUNCTION double sparse_product(GLOBAL const Index* starts, GLOBAL const struct Weighted* entries, Index i,
                               struct RowLayout layout, GLOBAL const double* matrix, unsigned row) {
  double sum = 0;
  for (Index k = starts[i]; k < starts[i + 1]; ++k)
    sum += entries[k].weight * matrix[entry_of(layout, row, entries[k].column)];
  return sum;
}

/// Each row of `to` is a sparse matrix times that row of `from`.
KERNEL(1)
multiply_rows(Index count, GLOBAL const Index* starts, GLOBAL const struct Weighted* entries,
              struct RowLayout from_layout, GLOBAL const double* from, struct RowLayout to_layout,
              GLOBAL double* to) {
  if (own_number() >= count) return;
  const unsigned row = (unsigned)(own_number() / to_layout.width);
  const Index i = own_number() % to_layout.width;
  to[entry_of(to_layout, row, i)] = sparse_product(starts, entries, i, from_layout, from, row);
}

/// For each row and term, what `turn_pair` needs. An angle is its base plus a sparse matrix times the
/// sources.
KERNEL(1)
find_half_angles(Index count, unsigned terms, GLOBAL const struct TermAngle* term_angles,
                 GLOBAL const double* bases, GLOBAL const Index* starts,
                 GLOBAL const struct Weighted* entries, struct RowLayout layout, GLOBAL const double* sources,
                 GLOBAL Complex* half_angles) {
  if (own_number() >= count) return;
  const struct TermAngle term = term_angles[own_number() % terms];
  double angle = term.offset;
  if (term.weight != 0) {
    const unsigned row = (unsigned)(own_number() / terms);
    angle +=
        term.weight * (bases[term.angle] + sparse_product(starts, entries, term.angle, layout, sources, row));
  }
  double sine;
  double cosine;
  SINE_AND_COSINE(angle / 2, sine, cosine);
  // Shears are stable only if the cosine is not negative. Negating both changes just the global phase.
  if (term.is_sheared && cosine < 0) sine = -sine;
  half_angles[own_number()] =
      complex_of((Real)(term.is_sheared ? sine / (1 + fabs(cosine)) : cosine), (Real)sine);
}

/// Each row of `to` is the sum of the next `run` rows of `from`, which has `rows` of `width` numbers. The
/// rows of `to` begin at `first` and lie `step` apart.
KERNEL(1)
add_up_rows(Index count, Index rows, unsigned width, unsigned run, GLOBAL const double* from,
            unsigned adds_to, Index first, unsigned step, GLOBAL double* to) {
  if (own_number() >= count) return;
  const Index row = own_number() / width;
  const Index column = own_number() % width;
  const Index end = (row + 1) * run < rows ? (row + 1) * run : rows;
  GLOBAL double* const target = to + first + row * step + column;
  double sum = adds_to ? *target : 0;
#pragma unroll 8
  for (Index r = row * run; r < end; ++r) sum += from[r * width + column];
  *target = sum;
}

/// Level 0 of the tree of probabilities is the state, and the others lie in `tree`.
FUNCTION double probability_at(unsigned is_state, GLOBAL const Complex* state, GLOBAL const double* level,
                               Index i) {
  if (!is_state) return level[i];
  const Complex amplitude = state[i];
  return (double)amplitude.re * amplitude.re + (double)amplitude.im * amplitude.im;
}

/// The next level, of `count` nodes. Node i's children are i, i + count, i + 2 count and so on.
KERNEL(1)
add_up_probabilities(Index count, unsigned children, unsigned is_state, GLOBAL const Complex* state,
                     GLOBAL const double* level, GLOBAL double* next) {
  if (own_number() >= count) return;
  double sum = 0;
#pragma unroll 8
  for (unsigned k = 0; k < children; ++k)
    sum += probability_at(is_state, state, level, own_number() + k * count);
  next[own_number()] = sum;
}

/// The probabilities of the children of some nodes, from a level of `nodes`.
KERNEL(1)
pick_probabilities(Index count, unsigned children, Index nodes, GLOBAL const Index* picked, unsigned is_state,
                   GLOBAL const Complex* state, GLOBAL const double* level, GLOBAL double* to) {
  if (own_number() >= count) return;
  const Index child = picked[own_number() / children] + own_number() % children * nodes;
  to[own_number()] = probability_at(is_state, state, level, child);
}
