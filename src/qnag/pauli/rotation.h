#pragma once

#include <algorithm>
#include <vector>

#include "qnag/expr/graph.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

/// The condition parity(index & check) == value.
struct Control {
  Mask check = 0;
  bool value = true;
  auto operator<=>(const Control&) const = default;
};

/// exp(-i angle P / 2) on the amplitudes whose index meets every control: the one operation that the
/// compiler knows. P never changes the outcome of the rotation's own controls.
struct Rotation {
  Pauli pauli;
  AffineExpr angle;
  std::vector<Control> controls;

  [[nodiscard]] bool is_phase() const { return pauli.x == 0 && controls.empty(); }

  /// With an odd number of Y, -i P is a real matrix, as in RY. Otherwise it is imaginary, as in RX.
  [[nodiscard]] bool is_real() const { return pauli.y_count() % 2 == 1; }

  /// Whether `test` holds for P and for the Z product of each control.
  template <class Test>
  [[nodiscard]] bool all_paulis(const Test& test) const {
    return test(pauli) &&
           std::ranges::all_of(controls, [&](const Control& c) { return test(Pauli{0, c.check}); });
  }

  /// True only if they commute, but it misses some that do.
  [[nodiscard]] bool commutes_with(const Rotation& other) const {
    if (controls.empty() && other.controls.empty()) return pauli.commutes_with(other.pauli);
    return all_paulis([&](const Pauli& mine) {
      return other.all_paulis([&](const Pauli& theirs) { return mine.commutes_with(theirs); });
    });
  }
};

/// Operators that a rotation would have to move past. It keeps only a basis of their Pauli products,
/// at most two a qubit, since what commutes with a basis commutes with them all.
class Obstacles {
 public:
  void add(const Pauli& pauli) {
    if (spans_all_named_ && (pauli.x & ~named_.x) == 0 && (pauli.z & ~named_.z) == 0) return;
    Pauli rest = pauli;
    for (const Row& row : rows_) rest = rest ^ row.if_pivot_in(pauli);
    if (rest == Pauli{}) return;
    const Row added{rest, {rest.x & -rest.x, rest.x == 0 ? rest.z & -rest.z : 0}};
    for (Row& row : rows_) row.pauli = row.pauli ^ added.if_pivot_in(row.pauli);
    rows_.push_back(added);
    named_ = {named_.x | pauli.x, named_.z | pauli.z};
    spans_all_named_ = dimension() == count_bits(named_.x) + count_bits(named_.z);
  }

  void clear() {
    rows_.clear();
    named_ = {};
    spans_all_named_ = true;
  }

  void add(const Rotation& rotation) {
    add(rotation.pauli);
    for (const Control& control : rotation.controls) add(Pauli{0, control.check});
  }

  [[nodiscard]] bool let_pass(const Rotation& rotation) const {
    return rotation.all_paulis([&](const Pauli& pauli) {
      const bool meets_any = ((pauli.x & named_.z) | (pauli.z & named_.x)) != 0;
      if (!meets_any || spans_all_named_) return !meets_any;
      return std::ranges::all_of(rows_, [&](const Row& row) { return pauli.commutes_with(row.pauli); });
    });
  }

  [[nodiscard]] int dimension() const { return static_cast<int>(rows_.size()); }

 private:
  struct Row {
    Pauli pauli;
    Pauli pivot;  // a bit that no other row has

    // Otherwise the identity. It has no branch, since the outcome is as good as random.
    [[nodiscard]] Pauli if_pivot_in(const Pauli& other) const {
      const Mask all = ((other.x & pivot.x) | (other.z & pivot.z)) != 0 ? ~Mask{0} : 0;
      return {pauli.x & all, pauli.z & all};
    }
  };
  std::vector<Row> rows_;
  Pauli named_;  // every bit that a row has
  bool spans_all_named_ = true;
};

}  // namespace qnag
