#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

namespace qnag {

/// What a stream is for. Streams of different purposes are independent. Stored runs depend on these values.
enum class Purpose : std::uint8_t { split = 1, start, minibatch, kick, shots, probe, readout, hash };

/// A random stream keyed by (seed, purpose, step, row): no draw depends on which thread made another.
/// The generator is SplitMix64. Simple distributions are spelled out, since those of <random> vary by
/// library.
class Random {
 public:
  Random(std::uint64_t seed, Purpose purpose, std::uint64_t step = 0, std::uint64_t row = 0) : state_(seed) {
    for (const std::uint64_t key : {static_cast<std::uint64_t>(purpose), step, row}) state_ = bits() ^ key;
  }

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  std::size_t below(std::size_t count) { return bits() % count; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  std::uint64_t binomial(std::uint64_t trials, double probability);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace qnag
