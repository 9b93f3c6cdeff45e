#include "qnag/methods/chain/sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/vectors.h"
#include "qnag/methods/chain/kernels.h"
#include "qnag/methods/chain/transfer.h"

namespace qnag::chain {
namespace {

// Shots in which the site before `site` had `value`, and the state that they leave on the cut.
struct Branch {
  std::size_t site = 0;
  std::uint8_t value = 0;
  std::uint64_t shots = 0;
  Vector bonds;
};

// u N u*, for a column u and the environment N of the sites that follow.
double weight_of(const Vector& bonds, const Vector& environment) {
  const std::size_t size = bonds.size() / 2;
  Vector row(2 * size);
  const Kernels& kernels = kernels_for(size);
  for (std::size_t i = 0; i < size; ++i)
    kernels.add_rows({bonds[2 * i], bonds[2 * i + 1]}, 1, size, &environment[2 * i * size], row.data());
  double weight = 0;
  for (std::size_t i = 0; i < size; ++i) weight += row[i] * bonds[2 * i] + row[size + i] * bonds[2 * i + 1];
  return std::max(weight, 0.0);
}

}  // namespace

void sample(std::span<const Site> sites, std::span<const double> angles, std::uint64_t shots, Random& random,
            const TallySites& tally) {
  std::vector<std::vector<Pair>> states(sites.size());
  std::vector<Vector> norms(sites.size() + 1, {1, 0});
  SiteState state;
  Transfer transfer;
  for (std::size_t i = sites.size(); i-- > 0;) {
    std::ranges::copy(state.compute(sites[i], angles), std::back_inserter(states[i]));
    norms[i].resize(environment_doubles(sites[i].left));
    transfer.run({sites[i].right, sites[i].left, states[i], norms[i + 1], norms[i]},
                 std::array{Transfer::Part()});
  }
  std::vector<std::uint8_t> values(sites.size());
  for (std::vector<Branch> open = {{0, 0, shots, {1, 0}}}; !open.empty();) {
    const Branch branch = std::move(open.back());
    open.pop_back();
    if (branch.site > 0) values[branch.site - 1] = branch.value;
    if (branch.site == sites.size()) {
      abandon_if_overdue();
      tally(values, static_cast<double>(branch.shots));
      continue;
    }
    const Site& site = sites[branch.site];
    std::array<Vector, 2> bonds;
    std::array<double, 2> weights{};
    for (std::size_t s = 0; s < 2; ++s) {
      bonds[s].resize(2 * site.right.size());
      kernels_for(1).add_crossed({site.left, site.right, s}, states[branch.site].data(), 1,
                                 branch.bonds.data(), bonds[s].data());
      weights[s] = weight_of(bonds[s], norms[branch.site + 1]);
    }
    const std::uint64_t ones = random.binomial(branch.shots, weights[1] / (weights[0] + weights[1]));
    for (std::uint8_t s = 0; s < 2; ++s) {
      const std::uint64_t own = s == 1 ? ones : branch.shots - ones;
      if (own > 0)
        open.push_back({branch.site + 1, s, own, scaled(std::move(bonds[s]), 1 / std::sqrt(weights[s]))});
    }
  }
}

}  // namespace qnag::chain
