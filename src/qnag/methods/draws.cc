#include "qnag/methods/draws.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace qnag {
namespace {

// Sorted uniform numbers are the running sums of exponential gaps, so one scan places them all.
void place_each_shot(std::span<const double> weights, double total, std::uint64_t shots, Random& random,
                     const Tally& tally) {
  std::vector<double> places(shots + 1);
  double sum = 0;
  for (double& place : places) place = sum -= std::log(1 - random.uniform());
  double reached = 0;
  std::size_t next = 0;
  for (std::size_t i = 0; next < shots; ++i) {
    reached += weights[i] * (sum / total);
    const std::size_t first = next;
    while (next < shots && (places[next] < reached || i + 1 == weights.size())) ++next;
    if (next > first) tally(i, static_cast<double>(next - first));
  }
}

}  // namespace

void draw_counts(std::span<const double> weights, std::uint64_t shots, Random& random, const Tally& tally) {
  while (!weights.empty() && !(weights.back() > 0)) weights = weights.first(weights.size() - 1);
  double remaining = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (shots == 0) {
    for (std::size_t i = 0; i < weights.size(); ++i) tally(i, weights[i]);
  } else if (shots <= 8 * weights.size()) {
    place_each_shot(weights, remaining, shots, random, tally);
  } else {
    for (std::size_t i = 0; i < weights.size() && shots > 0; ++i) {
      const std::uint64_t count = i + 1 == weights.size()
                                      ? shots
                                      : random.binomial(shots, weights[i] / std::max(remaining, weights[i]));
      if (count > 0) tally(i, static_cast<double>(count));
      shots -= count;
      remaining -= weights[i];
    }
  }
}

void misread(const WideMask& outcome, double count, std::span<const int> places, const ReadoutErrors& errors,
             Random& random, const TallyOutcomes& tally) {
  if (!errors.any()) return tally(outcome, count);
  std::vector<std::pair<WideMask, std::uint64_t>> readings = {{outcome, static_cast<std::uint64_t>(count)}};
  for (const int place : places) {
    const double probability = errors[place].of(outcome.has(place));
    for (std::size_t i = readings.size(); probability > 0 && i-- > 0;) {
      const std::uint64_t flipped = random.binomial(readings[i].second, probability);
      if (flipped == readings[i].second) {
        readings[i].first.flip(place);
      } else if (flipped > 0) {
        readings[i].second -= flipped;
        readings.emplace_back(readings[i].first ^ WideMask::only(place), flipped);
      }
    }
  }
  for (const auto& [reading, times] : readings) tally(reading, static_cast<double>(times));
}

}  // namespace qnag
