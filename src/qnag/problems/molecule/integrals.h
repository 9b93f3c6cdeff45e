#pragma once

#include <cstddef>
#include <span>

#include "qnag/base/vectors.h"

namespace qnag {

constexpr int kMaxOrbitals = 100;

/// Those of real orbitals, which both spins share. Equal integrals are stored once.
class Integrals {
 public:
  explicit Integrals(int orbitals);

  [[nodiscard]] int orbitals() const { return orbitals_; }

  double core = 0;
  [[nodiscard]] double& one(int p, int q) { return one_[pair(p, q)]; }
  [[nodiscard]] double one(int p, int q) const { return one_[pair(p, q)]; }

  /// (pq|rs), in the chemists' order.
  [[nodiscard]] double& two(int p, int q, int r, int s) { return two_[pair(pair(p, q), pair(r, s))]; }
  [[nodiscard]] double two(int p, int q, int r, int s) const { return two_[pair(pair(p, q), pair(r, s))]; }

  /// Calls `visit(p, q, r, s)` once for each that is stored.
  template <class Visit>
  void for_each_two(const Visit& visit) const {
    for (int p = 0; p < orbitals_; ++p) {
      for (int q = 0; q <= p; ++q) {
        for (int r = 0; r <= p; ++r) {
          for (int s = 0; s <= (r == p ? q : r); ++s) visit(p, q, r, s);
        }
      }
    }
  }

  /// For these orbitals, in this order.
  [[nodiscard]] Integrals of(std::span<const int> kept) const;

 private:
  static std::size_t pair(std::size_t a, std::size_t b) {
    return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
  }

  int orbitals_;
  Vector one_;
  Vector two_;
};

}  // namespace qnag
