#pragma once

// Linear algebra over bits: masks are vectors, XOR adds them, and parity(a & b) is their product.

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "qnag/pauli/packed_pauli.h"

namespace qnag {

/// At most one mask for each of `kBits` bits. Planning makes very many such lists, so they stay off the heap.
template <int kBits>
class BasicMaskList {
 public:
  void push_back(Mask mask) { masks_[size_++] = mask; }

  /// Asks `is_unwanted` once for each mask, in order.
  template <class Test>
  void erase_if(const Test& is_unwanted) {
    std::size_t kept = 0;
    for (const Mask mask : *this) {
      if (!is_unwanted(mask)) masks_[kept++] = mask;
    }
    size_ = kept;
  }

  [[nodiscard]] Mask* begin() { return masks_.data(); }
  [[nodiscard]] Mask* end() { return begin() + size_; }
  [[nodiscard]] const Mask* begin() const { return masks_.data(); }
  [[nodiscard]] const Mask* end() const { return begin() + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Mask operator[](std::size_t i) const { return masks_[i]; }
  [[nodiscard]] Mask back() const { return masks_[size_ - 1]; }
  [[nodiscard]] std::vector<Mask> to_vector() const { return {begin(), end()}; }

 private:
  std::array<Mask, kBits> masks_{};
  std::size_t size_ = 0;
};

constexpr int kMaskBits = 64;
using MaskList = BasicMaskList<kMaskBits>;

/// Tells whether vectors of `kBits` bits are independent. It is quicker than a `Span`, which has coordinates.
template <int kBits>
class IndependentSet {
 public:
  /// False if `vector` is a sum of earlier ones. Each row's highest bit is one that no later row has.
  bool insert(Mask vector) {
    for (const Mask row : rows_) vector = std::min(vector, vector ^ row);
    if (vector != 0) rows_.push_back(vector);
    return vector != 0;
  }

 private:
  BasicMaskList<kBits> rows_;
};

/// The XOR of those of `vectors` that the bits of `choice` select.
inline Mask combine(std::span<const Mask> vectors, Mask choice) {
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
inline Mask restrict_to(Mask check, std::span<const Mask> basis) {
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
    const Row added{row.rest, row.coordinates ^ bit(dimension())};
    const Mask pivot = std::bit_floor(row.rest);
    for_each_bit(pivots_ & -pivot, [&](int place) {
      if ((rows_[place].rest & pivot) != 0) rows_[place].add(added);
    });
    rows_[std::countr_zero(pivot)] = added;
    pivots_ |= pivot;
    basis_.push_back(vector);
    return true;
  }

  [[nodiscard]] bool contains(Mask vector) const { return reduce(vector).rest == 0; }
  [[nodiscard]] Mask coordinates(Mask inside) const { return reduce(inside).coordinates; }
  [[nodiscard]] int dimension() const { return static_cast<int>(basis_.size()); }
  [[nodiscard]] const MaskList& basis() const { return basis_; }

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

    void add(const Row& other) {
      rest ^= other.rest;
      coordinates ^= other.coordinates;
    }
  };

  [[nodiscard]] Row reduce(Mask vector) const {
    Row reduced{vector};
    for_each_bit(vector & pivots_, [&](int place) { reduced.add(rows_[place]); });
    return reduced;
  }

  std::array<Row, kMaskBits> rows_{};  // by pivot, which no other row has
  MaskList basis_;
  Mask pivots_ = 0;
};

/// A basis fitted to parity checks: `duals[i]` flips check i alone, and `kernel` spans what flips none.
template <int kBits>
struct BasicDualBasis {
  BasicMaskList<kBits> duals;
  BasicMaskList<kBits> kernel;

  explicit BasicDualBasis(int bits) {
    for (int i = 0; i < bits; ++i) kernel.push_back(bit(i));
  }

  /// False if `check` is a sum of earlier ones; `restrict_to(check, duals)` then says of which.
  bool add(Mask check) {
    const Mask* const found =
        std::ranges::find_if(kernel, [&](Mask vector) { return parity(check & vector); });
    if (found == kernel.end()) return false;
    const Mask dual = *found;
    kernel.erase_if([&](Mask vector) { return vector == dual; });
    for (Mask& vector : kernel) vector ^= parity(check & vector) ? dual : 0;
    for (Mask& vector : duals) vector ^= parity(check & vector) ? dual : 0;
    duals.push_back(dual);
    return true;
  }
};

using DualBasis = BasicDualBasis<kMaskBits>;

}  // namespace qnag
