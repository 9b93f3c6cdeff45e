#pragma once

// Linear algebra over bits: masks are vectors, XOR adds them, and parity(a & b) is their product.

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "qnag/pauli/packed_pauli.h"

namespace qnag {

/// The XOR of those of `vectors` that the bits of `choice` select.
inline Mask combine(const std::vector<Mask>& vectors, Mask choice) {
  Mask sum = 0;
  for (; choice != 0; choice &= choice - 1) sum ^= vectors[std::countr_zero(choice)];
  return sum;
}

/// Calls `visit(i, start ^ combine(directions, i))` for each i in turn.
template <class Visit>
void for_each_combination(std::span<const Mask> directions, Mask start, const Visit& visit) {
  std::array<Mask, kMaxPackedQubits + 1> steps;  // NOLINT: only the first few are read
  Mask step = 0;
  for (std::size_t i = 0; i < directions.size(); ++i) steps[i] = step ^= directions[i];
  steps[directions.size()] = 0;
  for (Mask i = 0, end = bit(static_cast<int>(directions.size())); i < end;
       start ^= steps[std::countr_one(i++)])
    visit(i, start);
}

/// A parity check in the coordinates of `basis`: bit i is its value on vector i.
inline Mask restrict_to(Mask check, const std::vector<Mask>& basis) {
  Mask restricted = 0;
  for (int i = 0; i < std::ssize(basis); ++i) restricted |= parity(check & basis[i]) ? bit(i) : 0;
  return restricted;
}

/// A subspace, with the independent vectors that were inserted as its basis.
class Span {
 public:
  /// False if `vector` was already inside.
  bool insert(Mask vector) {
    const Row row = reduce(vector);
    if (row.rest == 0) return false;
    rows_.push_back({row.rest, row.coordinates ^ bit(dimension()), std::bit_floor(row.rest)});
    basis_.push_back(vector);
    pivots_ |= rows_.back().pivot;
    return true;
  }

  [[nodiscard]] bool contains(Mask vector) const { return reduce(vector).rest == 0; }
  [[nodiscard]] Mask coordinates(Mask inside) const { return reduce(inside).coordinates; }
  [[nodiscard]] int dimension() const { return static_cast<int>(basis_.size()); }
  [[nodiscard]] const std::vector<Mask>& basis() const { return basis_; }

  /// Single bits, lowest first, that complete the basis of the space of `bits` bits.
  [[nodiscard]] std::vector<Mask> complement(int bits) const {
    std::vector<Mask> units;
    for (Mask free = low_bits(bits) & ~pivots_; free != 0; free &= free - 1) units.push_back(free & -free);
    return units;
  }

 private:
  struct Row {
    Mask rest = 0;
    Mask coordinates = 0;
    Mask pivot = 0;
  };

  [[nodiscard]] Row reduce(Mask vector) const {
    Row reduced{vector};
    for (const Row& row : rows_) {
      const Mask used = (reduced.rest & row.pivot) != 0 ? ~Mask{0} : 0;
      reduced.rest ^= row.rest & used;
      reduced.coordinates ^= row.coordinates & used;
    }
    return reduced;
  }

  std::vector<Row> rows_;
  std::vector<Mask> basis_;
  Mask pivots_ = 0;
};

/// A basis fitted to parity checks: `duals[i]` flips check i alone, and `kernel` spans what flips none.
struct DualBasis {
  std::vector<Mask> duals;
  std::vector<Mask> kernel;

  explicit DualBasis(int bits) : kernel(Span().complement(bits)) {}

  /// False if `check` is a sum of earlier ones; `restrict_to(check, duals)` then says of which.
  bool add(Mask check) {
    auto found = kernel.begin();
    while (found != kernel.end() && !parity(check & *found)) ++found;
    if (found == kernel.end()) return false;
    const Mask dual = *found;
    kernel.erase(found);
    for (Mask& vector : kernel) vector ^= parity(check & vector) ? dual : 0;
    for (Mask& vector : duals) vector ^= parity(check & vector) ? dual : 0;
    duals.push_back(dual);
    return true;
  }
};

}  // namespace qnag
