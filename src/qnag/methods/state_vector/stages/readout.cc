#include <algorithm>
#include <tuple>

#include "qnag/methods/state_vector/stages.h"

namespace qnag {

ReadoutTerms group_readout_terms(const Span& support, int lane_bits, std::span<const PauliSum> readouts,
                                 bool is_real) {
  const int inner = lane_bits + (is_real ? 1 : 0);
  const auto in_lanes = [&](Mask mask) { return static_cast<std::uint8_t>(mask & low_bits(lane_bits)); };
  const auto on_parts = [&](Mask mask) { return is_real && (mask & bit(lane_bits)) != 0; };
  struct Placed {
    std::tuple<Mask, bool, Mask, std::uint32_t> key;  // flip, negates_second, signs and readout
    double weight;
  };
  std::vector<Placed> placed;
  for (std::uint32_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, pauli] : readouts[readout].terms) {
      const bool is_imaginary = pauli.y_count() % 2 == 1;
      if (!support.contains(pauli.x) || (is_real && is_imaginary))
        continue;  // its expectation is always zero
      const Mask signs = restrict_to(pauli.z, support.basis());
      placed.push_back({{support.coordinates(pauli.x), is_imaginary || on_parts(signs), signs, readout},
                        pauli.is_negated() ? -weight : weight});
    }
  }
  std::ranges::stable_sort(placed, {}, &Placed::key);
  ReadoutTerms grouped;
  grouped.terms.reserve(placed.size());
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const auto [flip, negates_second, signs, readout] = placed[i].key;
    if (i > 0 && placed[i - 1].key == placed[i].key) {
      grouped.terms.back().weight += placed[i].weight;
      continue;
    }
    const auto place = static_cast<std::uint32_t>(grouped.terms.size());
    grouped.terms.push_back({signs >> inner, in_lanes(signs), readout, placed[i].weight});
    if (i == 0 || std::get<0>(placed[i - 1].key) != flip || std::get<1>(placed[i - 1].key) != negates_second)
      grouped.groups.push_back({.flip = flip >> inner,
                                .lane_flip = in_lanes(flip),
                                .swaps_parts = is_real ? on_parts(flip) : negates_second,
                                .negates_second = negates_second,
                                .first = place});
    grouped.groups.back().end = place + 1;
  }
  std::ranges::stable_partition(grouped.groups,
                                [](const ReadoutTerms::Group& group) { return !group.is_lone(); });
  return grouped;
}

}  // namespace qnag
