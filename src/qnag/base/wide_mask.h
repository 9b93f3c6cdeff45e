#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "qnag/base/bits.h"

namespace qnag {

/// A set of numbers of any size. It takes no memory of its own while all are below 64.
class WideMask {
 public:
  static constexpr int kWordBits = 64;

  WideMask() = default;
  explicit WideMask(Mask low) : low_(low) {}

  static WideMask only(int position) {
    WideMask mask;
    mask.flip(position);
    return mask;
  }
  static WideMask below(int end) {
    WideMask mask;
    for (int position = 0; position < end; ++position) mask.flip(position);
    return mask;
  }

  /// The numbers below 64.
  [[nodiscard]] Mask low() const { return low_; }
  [[nodiscard]] Mask word(std::size_t i) const {
    return i == 0 ? low_ : i <= high_.size() ? high_[i - 1] : 0;
  }
  [[nodiscard]] bool empty() const { return low_ == 0 && high_.empty(); }
  [[nodiscard]] bool has(int position) const {
    return (word(position / kWordBits) & bit(position % kWordBits)) != 0;
  }

  void flip(int position) {
    if (position < kWordBits) {
      low_ ^= bit(position);
      return;
    }
    high_.resize(std::max<std::size_t>(high_.size(), position / kWordBits));
    high_[position / kWordBits - 1] ^= bit(position % kWordBits);
    trim();
  }

  WideMask& operator^=(const WideMask& other) {
    return combine(other, [](Mask a, Mask b) { return a ^ b; });
  }
  WideMask& operator|=(const WideMask& other) {
    return combine(other, [](Mask a, Mask b) { return a | b; });
  }
  WideMask& operator&=(const WideMask& other) {
    return combine(other, [](Mask a, Mask b) { return a & b; });
  }
  friend WideMask operator^(WideMask a, const WideMask& b) { return std::move(a ^= b); }
  friend WideMask operator|(WideMask a, const WideMask& b) { return std::move(a |= b); }
  friend WideMask operator&(WideMask a, const WideMask& b) { return std::move(a &= b); }
  auto operator<=>(const WideMask&) const = default;

  /// How many numbers both have.
  friend int common_count(const WideMask& a, const WideMask& b) {
    int count = count_bits(a.low_ & b.low_);
    for (std::size_t i = 0; i < std::min(a.high_.size(), b.high_.size()); ++i)
      count += count_bits(a.high_[i] & b.high_[i]);
    return count;
  }

  friend bool common_parity(const WideMask& a, const WideMask& b) {
    Mask folded = a.low_ & b.low_;
    for (std::size_t i = 0; i < std::min(a.high_.size(), b.high_.size()); ++i)
      folded ^= a.high_[i] & b.high_[i];
    return parity(folded);
  }

  /// In ascending order.
  template <class Visit>
  friend void for_each_bit(const WideMask& mask, const Visit& visit) {
    for (std::size_t i = 0; i <= mask.high_.size(); ++i)
      for_each_bit(mask.word(i), [&](int position) { visit(static_cast<int>(i) * kWordBits + position); });
  }

  struct Hash {
    std::size_t operator()(const WideMask& mask) const noexcept {
      constexpr Mask kOdd = 0x9E3779B97F4A7C15;
      Mask hash = mask.low_ * kOdd;
      for (const Mask word : mask.high_) hash = (std::rotl(hash, 29) ^ word) * kOdd;
      return hash ^ (hash >> 32U);
    }
  };

 private:
  void trim() {
    while (!high_.empty() && high_.back() == 0) high_.pop_back();
  }

  template <class Combine>
  WideMask& combine(const WideMask& other, const Combine& combined) {
    low_ = combined(low_, other.low_);
    if (high_.empty() && other.high_.empty()) return *this;
    high_.resize(std::max(high_.size(), other.high_.size()));
    for (std::size_t i = 0; i < high_.size(); ++i) high_[i] = combined(high_[i], other.word(i + 1));
    trim();
    return *this;
  }

  Mask low_ = 0;
  std::vector<Mask> high_;  // its last word is never 0, so that equal sets are stored alike
};

}  // namespace qnag
