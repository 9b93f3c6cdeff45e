#include "qnag/methods/chain/mpo.h"

#include <algorithm>

#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace qnag::chain {

Mpo::Mpo(std::span<const Observable> readouts, std::span<const int> place_of, const ReadoutErrors& by_qubit)
    : counts(place_of.size() + 1),
      constants(readouts.size()),
      prefixes_{{.last_site = static_cast<int>(place_of.size())}},
      born_(place_of.size()),
      ending_prefixes_(place_of.size()) {
  for (std::size_t qubit = 0; qubit < by_qubit.by_qubit.size(); ++qubit)
    errors.set(place_of[qubit], by_qubit[qubit]);
  std::map<std::tuple<std::size_t, int, char>, std::size_t> longer;
  for (std::size_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, product] : readouts[readout].terms) {
      std::vector<PauliFactor> factors = product.factors;
      if (factors.empty()) constants[readout] += weight;
      if (factors.empty() || weight == 0) continue;
      for (PauliFactor& factor : factors) factor.qubit = place_of[factor.qubit];
      std::ranges::sort(factors);
      std::size_t prefix = 0;
      for (const auto& [site, letter] : factors) {
        prefixes_[prefix].last_site = std::max(prefixes_[prefix].last_site, site);
        if (site == factors.back().qubit) break;
        const auto [entry, is_new] = longer.try_emplace({prefix, site, letter}, prefixes_.size());
        if (is_new) born_[site].push_back(prefixes_.size());
        if (is_new) prefixes_.push_back({prefix, letter});
        prefix = entry->second;
      }

      ending_prefixes_[factors.back().qubit].push_back({prefix, readout, factors.back().letter, weight});
    }
  }
  std::vector<std::size_t> dying(place_of.size() + 1);
  for (const Prefix& prefix : prefixes_) ++dying[prefix.last_site];
  counts[0] = 1;
  for (std::size_t site = 0; site < born_.size(); ++site)
    counts[site + 1] = counts[site] + born_[site].size() - dying[site];
}

void Mpo::connect() {
  std::vector<std::size_t> live = {0};
  std::vector<std::size_t> channel_of(prefixes_.size());
  for (int site = 0; site < std::ssize(born_); ++site) {
    for (Ending& ending : endings.emplace_back(std::move(ending_prefixes_[site])))
      ending.from = channel_of[ending.from];
    std::vector<Link>& own = links.emplace_back();
    std::erase_if(live, [&](std::size_t prefix) { return prefixes_[prefix].last_site == site; });
    for (const std::size_t prefix : live) own.push_back({channel_of[prefix], own.size()});
    for (const std::size_t prefix : born_[site]) {
      own.push_back({channel_of[prefixes_[prefix].shorter], own.size(), prefixes_[prefix].letter});
      live.push_back(prefix);
    }
    for (std::size_t channel = 0; channel < live.size(); ++channel) channel_of[live[channel]] = channel;
  }
}

}  // namespace qnag::chain
