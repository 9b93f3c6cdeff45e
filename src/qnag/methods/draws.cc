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

void misread(Mask outcome, double count, Mask measured, const ReadoutErrors& readout_errors, Random& random,
             const Tally& tally) {
  for (; measured != 0 && count > 0 && readout_errors.any(); measured &= measured - 1) {
    const int qubit = std::countr_zero(measured);
    const double probability = readout_errors[qubit].of((outcome & bit(qubit)) != 0);
    const auto flipped = static_cast<double>(random.binomial(static_cast<std::uint64_t>(count), probability));
    if (flipped > 0)
      misread(outcome ^ bit(qubit), flipped, measured ^ bit(qubit), readout_errors, random, tally);
    count -= flipped;
  }
  if (count > 0) tally(outcome, count);
}

// It keeps a list, since there may be too many places for recursion.
void misread_bits(const std::string& bits, std::uint64_t shots, std::span<const int> places,
                  const ReadoutErrors& readout_errors, Random& random, const CountBits& count) {
  if (places.empty() || !readout_errors.any()) return count(bits, shots);
  std::vector<std::pair<std::string, std::uint64_t>> readings = {{bits, shots}};
  for (const int index : places) {
    const double probability = readout_errors[index].of(bits[index] == '1');
    for (std::size_t i = readings.size(); i-- > 0;) {
      const std::uint64_t flipped = random.binomial(readings[i].second, probability);
      if (flipped == 0) continue;
      const bool is_all = flipped == readings[i].second;
      if (!is_all) {
        readings[i].second -= flipped;
        readings.emplace_back(std::string(readings[i].first), flipped);
      }
      char& digit = (is_all ? readings[i] : readings.back()).first[index];
      digit = digit == '0' ? '1' : '0';
    }
  }
  for (const auto& [found, times] : readings) count(found, times);
}

}  // namespace qnag
