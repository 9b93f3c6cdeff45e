#include "qnag/base/random.h"

#include <limits>
#include <random>

namespace qnag {

std::uint64_t Random::binomial(std::uint64_t trials, double probability) {
  if (!(probability > 0) || trials == 0) return 0;
  if (probability >= 1) return trials;
  constexpr std::uint64_t kFewTrials = 8;
  if (trials <= kFewTrials) {
    std::uint64_t successes = 0;
    for (std::uint64_t i = 0; i < trials; ++i) successes += uniform() < probability ? 1 : 0;
    return successes;
  }
  struct Generator {
    using result_type = std::uint64_t;
    Random* stream;
    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
    result_type operator()() const { return stream->bits(); }
  } generator{this};
  return std::binomial_distribution<std::uint64_t>(trials, probability)(generator);
}

}  // namespace qnag
