#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "qnag/methods/state_vector/stages.h"

namespace qnag {

ReadoutTerms group_readout_terms(const Span& support, int lane_bits, std::span<const PauliSum> readouts,
                                 bool is_real) {
  const int inner = lane_bits + (is_real ? 1 : 0);
  const auto in_lanes = [&](Mask mask) { return static_cast<std::uint8_t>(mask & low_bits(lane_bits)); };
  const auto on_parts = [&](Mask mask) { return is_real && (mask & bit(lane_bits)) != 0; };
  // (flip, negates_second) -> (signs, readout) -> weight
  std::map<std::pair<Mask, bool>, std::map<std::pair<Mask, std::uint32_t>, double>> weights;
  for (std::uint32_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, pauli] : readouts[readout].terms) {
      const bool is_imaginary = pauli.y_count() % 2 == 1;
      if (!support.contains(pauli.x) || (is_real && is_imaginary))
        continue;  // its expectation is always zero
      const Mask signs = restrict_to(pauli.z, support.basis());
      weights[{support.coordinates(pauli.x), is_imaginary || on_parts(signs)}][{signs, readout}] +=
          pauli.is_negated() ? -weight : weight;
    }
  }
  ReadoutTerms grouped;
  for (const auto& [key, terms] : weights) {
    const auto [flip, negates_second] = key;
    const auto first = static_cast<std::uint32_t>(grouped.terms.size());
    for (const auto& [term, weight] : terms)
      grouped.terms.push_back({term.first >> inner, in_lanes(term.first), term.second, weight});
    grouped.groups.push_back({.flip = flip >> inner,
                              .lane_flip = in_lanes(flip),
                              .swaps_parts = is_real ? on_parts(flip) : negates_second,
                              .negates_second = negates_second,
                              .first = first,
                              .end = static_cast<std::uint32_t>(grouped.terms.size())});
  }
  std::ranges::stable_partition(grouped.groups,
                                [](const ReadoutTerms::Group& group) { return !group.is_lone(); });
  return grouped;
}

}  // namespace qnag
