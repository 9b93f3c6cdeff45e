#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "qnag/base/wide_mask.h"
#include "qnag/circuit/circuit.h"

namespace qnag {

/// How often each string of classical bits came. An outcome is a row of words, with bit 0 lowest in the
/// first.
class OutcomeTable {
 public:
  explicit OutcomeTable(const std::vector<BitRegister>& registers);

  /// The outcome has `words()` words. Call `sort` after the last.
  void add(std::span<const Mask> outcome, std::uint64_t count);

  /// Joins equal outcomes, and puts them in rising order, which is that of their keys.
  void sort();

  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] std::size_t words() const { return words_; }
  [[nodiscard]] std::size_t size() const { return rows_.size() / (words_ + 1); }
  [[nodiscard]] std::uint64_t count(std::size_t row) const { return rows_[row * (words_ + 1) + words_]; }
  [[nodiscard]] bool has(std::size_t row, int place) const {
    return (rows_[row * (words_ + 1) + place / kWordBits] & bit(place % kWordBits)) != 0;
  }

  /// As Qiskit keys it: the last register first, a space between registers, and bit 0 rightmost.
  void write_key(std::size_t row, std::string& key) const;
  [[nodiscard]] std::map<std::string, std::uint64_t> by_key() const;

 private:
  static constexpr int kWordBits = WideMask::kWordBits;

  std::vector<int> register_sizes_;
  int bits_ = 0;
  std::size_t words_ = 1;
  std::vector<Mask> rows_;  // each outcome, and then its count
  std::size_t sorted_size_ = 0;
};

}  // namespace qnag
