#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "qnag/methods/subspace/moves.h"

namespace qnag::subspace {

using Index = std::uint32_t;

/// Two strings of a side, and the sign that the first has.
struct Pair {
  Index first = 0;
  Index second = 0;
  bool is_negated = false;
};

/// The amplitudes are a matrix, whose rows are the strings of some sets and whose columns are those of the
/// others. This lists one side's strings.
class Side {
 public:
  Side(std::span<const ConservedSet> sets, const WideMask& occupied);

  [[nodiscard]] std::size_t size() const { return strings_.size(); }
  [[nodiscard]] const WideMask& qubits() const { return qubits_; }
  [[nodiscard]] const WideMask& operator[](std::size_t index) const { return strings_[index]; }
  [[nodiscard]] Index start() const { return index_of_.at({}); }

  /// In these, a mask may have qubits of this side only. The pairs of a move, in the order of their first
  /// strings.
  [[nodiscard]] std::vector<Pair> pairs(const Pattern& pattern) const;

  /// Every string that is still one after the flip, with that one.
  [[nodiscard]] std::vector<Pair> flipped(const WideMask& flip) const;

  /// (-1)^(string . check) for each string.
  [[nodiscard]] std::vector<std::int8_t> signs(const WideMask& check) const;

 private:
  template <class Visit>
  void for_each_match(const WideMask& care, const WideMask& value, const Visit& visit) const;

  WideMask qubits_;
  WideMask occupied_;
  std::vector<WideMask> sets_;
  std::vector<WideMask> strings_;
  std::unordered_map<WideMask, Index, WideMask::Hash> index_of_;
  std::unordered_map<int, std::vector<Mask>> strings_with_;  // for each qubit, a bit for each string
};

/// The sets of the rows and of the columns, as equal in size as they come. There are no fewer rows than
/// columns.
struct Division {
  std::vector<ConservedSet> row_sets;
  std::vector<ConservedSet> column_sets;
  double rows = 1;
  double columns = 1;

  explicit Division(std::vector<ConservedSet> sets);
};

}  // namespace qnag::subspace
