#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace qnag {

using Vector = std::vector<double>;

inline double dot(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

/// The Euclidean length, also where the squares would overflow or vanish.
inline double norm(std::span<const double> a) {
  const double squares = dot(a, a);
  if (std::isnormal(squares)) return std::sqrt(squares);
  double length = 0;
  for (const double entry : a) length = std::hypot(length, entry);
  return length;
}

/// y += factor x
inline void add_scaled(std::span<double> y, double factor, std::span<const double> x) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

/// y + factor x
inline Vector plus_scaled(Vector y, double factor, std::span<const double> x) {
  add_scaled(y, factor, x);
  return y;
}

inline Vector scaled(Vector x, double factor) {
  for (double& entry : x) entry *= factor;
  return x;
}

inline bool all_finite(std::span<const double> a) {
  return std::ranges::all_of(a, [](double entry) { return std::isfinite(entry); });
}

}  // namespace qnag
