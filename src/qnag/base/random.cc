#include "qnag/base/random.h"

namespace qnag {
namespace {

// log k! less Stirling's (k + 1/2) log(k + 1) - (k + 1) + log(2 pi) / 2.
double stirling_rest(double k) {
  constexpr double kMinForSeries = 10;
  const double next = k + 1;
  if (k < kMinForSeries)
    return std::log(std::tgamma(next) / std::sqrt(2 * std::numbers::pi)) + next - (k + 0.5) * std::log(next);
  return (1.0 / 12 - (1.0 / 360 - 1 / (1260 * next * next)) / (next * next)) / next;
}

// log(P(k) / P(mode)), in a form that keeps its digits for a trillion trials.
double log_share_of_mode(double n, double odds, double mode, double k) {
  return (mode + 0.5) * std::log((mode + 1) / (odds * (n - mode + 1))) +
         (n + 1) * std::log1p((k - mode) / (n - k + 1)) + (k + 0.5) * std::log(odds * (n - k + 1) / (k + 1)) +
         stirling_rest(mode) + stirling_rest(n - mode) - stirling_rest(k) - stirling_rest(n - k);
}

// Walks up the probabilities from 0, so its time follows the mean.
double by_inversion(Random& random, double n, double p) {
  double left = random.uniform();
  double k = 0;
  double chance = std::exp(n * std::log1p(-p));
  while (left >= chance && chance > 0 && k < n) {
    left -= chance;
    chance *= (n - k) / (k + 1) * p / (1 - p);
    ++k;
  }
  return k;
}

// Transformed rejection with a squeeze, in constant time. The constants are those of BTRS (Hormann 1993),
// which needs p <= 1/2 and a mean of at least 10.
double by_rejection(Random& random, double n, double p) {
  const double deviation = std::sqrt(n * p * (1 - p));
  const double b = 1.15 + 2.53 * deviation;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  while (true) {
    const double u = random.uniform() - 0.5;
    const double v = random.uniform();
    const double from_edge = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / from_edge + b) * u + n * p + 0.5);
    if (!(k >= 0 && k <= n)) continue;
    if (from_edge >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    const double hat = (2.83 + 5.1 / b) * deviation / (a / (from_edge * from_edge) + b);
    if (std::log(v * hat) <= log_share_of_mode(n, p / (1 - p), std::floor((n + 1) * p), k)) return k;
  }
}

}  // namespace

// That of libc++ takes a time that grows with the trials.
std::uint64_t Random::binomial(std::uint64_t trials, double probability) {
  constexpr std::uint64_t kFewTrials = 8;
  constexpr double kMinMeanForRejection = 10;
  if (!(probability > 0) || trials == 0) return 0;
  if (probability >= 1) return trials;
  if (trials <= kFewTrials) {
    std::uint64_t successes = 0;
    for (std::uint64_t i = 0; i < trials; ++i) successes += uniform() < probability ? 1 : 0;
    return successes;
  }
  if (probability > 0.5) return trials - binomial(trials, 1 - probability);
  const auto n = static_cast<double>(trials);
  return static_cast<std::uint64_t>(
      (n * probability < kMinMeanForRejection ? by_inversion : by_rejection)(*this, n, probability));
}

}  // namespace qnag
