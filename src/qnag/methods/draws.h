#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "qnag/base/random.h"
#include "qnag/circuit/readout_errors.h"

namespace qnag {

constexpr std::uint64_t kMaxShots = 1'000'000'000'000;

/// Receives an outcome and how often it came.
using Tally = std::function<void(Mask outcome, double count)>;

/// The tally for the final outcomes of those shots whose earlier measurements gave these bits.
using TallyAfter = std::function<Tally(const std::string& earlier_bits)>;

/// Shares `shots` among indices at random, by `weights`, in time that does not grow with many shots.
/// With no shots, each index gets its weight: the limit of infinitely many.
void draw_counts(std::span<const double> weights, std::uint64_t shots, Random& random, const Tally& tally);

/// Passes counts on, with each of the `measured` bits of each shot misread as its qubit is.
void misread(Mask outcome, double count, Mask measured, const ReadoutErrors& readout_errors, Random& random,
             const Tally& tally);

/// Likewise for these places of a string of '0' and '1', by which the readout errors are numbered.
using CountBits = std::function<void(const std::string& bits, std::uint64_t shots)>;
void misread_bits(const std::string& bits, std::uint64_t shots, std::span<const int> places,
                  const ReadoutErrors& readout_errors, Random& random, const CountBits& count);

}  // namespace qnag
