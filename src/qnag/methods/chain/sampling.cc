#include "qnag/methods/chain/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/methods/chain/kernels.h"
#include "qnag/methods/chain/transfer.h"

namespace qnag::chain {
namespace {

constexpr std::size_t kMaxBranches = 64;

// How a branch came from one at the site before.
struct Origin {
  std::uint8_t parent = 0;
  std::uint8_t value = 0;
};

// H for X, and H S* for Y.
std::vector<Pair> turned_to_z(std::vector<Pair> state, char letter) {
  if (letter != 'X' && letter != 'Y') return state;
  for (auto& [zero, one] : state) {
    const Complex turned = letter == 'Y' ? Complex(one.imag(), -one.real()) : one;
    one = (zero - turned) / std::numbers::sqrt2;
    zero = (zero + turned) / std::numbers::sqrt2;
  }
  return state;
}

}  // namespace

struct SiteSampler::Branches {
  std::size_t site = 0;
  std::vector<Origin> origins;
  std::vector<std::uint64_t> shots;
  Vector bonds;  // a column for each branch, which is the state that it leaves on the cut

  [[nodiscard]] std::size_t columns() const { return std::bit_ceil(shots.size()); }
};

SiteSampler::SiteSampler(std::span<const Site> sites)
    : sites_(sites), states_(sites.size()), norms_(sites.size()) {
  for (const Site& site : sites) {
    for (Index size = 1U << dense_faces_.size(); size <= site.right.size(); size *= 2) {
      auto& [rows, columns] = dense_faces_.emplace_back(std::array{Face{{0}}, Face{{0}}});
      for (Index i = 0; i < size; ++i) {
        rows.ending.push_back(i);
        rows.settings.push_back(i * size);
      }
      columns.ending = columns.settings = rows.ending;
    }
  }
}

void SiteSampler::prepare(std::span<const double> angles) {
  SiteState state;
  Transfer transfer;
  Vector after = {1, 0};
  Vector before;
  for (std::size_t i = sites_.size(); i-- > 0;) {
    const std::size_t size = sites_[i].right.size();
    norms_[i].resize(size * size);
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t column = 0; column < size; ++column)
        norms_[i][row * size + column][0] = {after[2 * row * size + column],
                                             after[(2 * row + 1) * size + column]};
    }
    const std::span<const Pair> computed = state.compute(sites_[i], angles);
    states_[i].assign(computed.begin(), computed.end());
    before.resize(environment_doubles(sites_[i].left));
    transfer.run({sites_[i].right, sites_[i].left, states_[i], after, before}, std::array{Transfer::Part()});
    std::swap(before, after);
  }
}

// A value's weight is u N u*, for the column u that it leaves and the environment N of the sites that follow.
void SiteSampler::split(const Branches& branches, std::span<const Pair> state, Random& random,
                        std::vector<Branches>& open) const {
  const Site& site = sites_[branches.site];
  const std::size_t columns = branches.columns();
  const std::size_t parts = 2 * site.right.size();  // real and imaginary, of a column
  const auto& [dense_from, dense_to] = dense_faces_[std::countr_zero(site.right.size())];
  const Kernels& kernels = kernels_for(columns);
  std::array<Vector, 2> bonds;
  std::array<std::array<double, kMaxBranches>, 2> weights{};
  Vector weighed;
  for (std::size_t s = 0; s < 2; ++s) {
    bonds[s].resize(parts * columns);
    weighed.assign(parts * columns, 0);
    kernels.add_crossed({site.left, site.right, s}, state.data(), columns, branches.bonds.data(),
                        bonds[s].data());
    kernels.add_crossed({dense_from, dense_to}, norms_[branches.site].data(), columns, bonds[s].data(),
                        weighed.data());
    kernels.add_column_products(parts, columns, bonds[s].data(), weighed.data(), weights[s].data());
  }

  const std::size_t first_new = open.size();
  for (std::size_t parent = 0; parent < branches.shots.size(); ++parent) {
    const double of_one = std::max(weights[1][parent], 0.0);
    const std::uint64_t ones =
        random.binomial(branches.shots[parent], of_one / (std::max(weights[0][parent], 0.0) + of_one));
    for (std::uint8_t s = 0; s < 2; ++s) {
      const std::uint64_t shots = s == 1 ? ones : branches.shots[parent] - ones;
      if (shots == 0) continue;
      if (open.size() == first_new || open.back().shots.size() == kMaxBranches)
        open.push_back({branches.site + 1});
      open.back().origins.push_back({static_cast<std::uint8_t>(parent), s});
      open.back().shots.push_back(shots);
    }
  }
  for (Branches& next : std::span(open).subspan(first_new)) {
    const std::size_t next_columns = next.columns();
    next.bonds.resize(parts * next_columns);
    for (std::size_t column = 0; column < next.origins.size(); ++column) {
      const auto [parent, s] = next.origins[column];
      const double scale = 1 / std::sqrt(weights[s][parent]);
      for (std::size_t part = 0; part < parts; ++part)
        next.bonds[part * next_columns + column] = scale * bonds[s][part * columns + parent];
    }
  }
}

void SiteSampler::sample(std::string_view basis, std::uint64_t shots, Random& random,
                         const CountBits& count) const {
  std::vector<std::vector<Pair>> states(sites_.size());
  for (std::size_t i = 0; i < sites_.size(); ++i) states[i] = turned_to_z(states_[i], basis[i]);
  std::vector<std::vector<Origin>> path(sites_.size() + 1);  // of the branches at hand, at each cut
  std::string bits(sites_.size(), '0');
  for (std::vector<Branches> open = {{0, {}, {shots}, {1, 0}}}; !open.empty();) {
    Branches branches = std::move(open.back());
    open.pop_back();
    path[branches.site] = std::move(branches.origins);
    if (branches.site < sites_.size()) {
      split(branches, states[branches.site], random, open);
      continue;
    }
    abandon_if_overdue();
    for (std::size_t last = 0; last < branches.shots.size(); ++last) {
      for (std::size_t cut = sites_.size(), branch = last; cut > 0; --cut) {
        bits[cut - 1] = static_cast<char>('0' + path[cut][branch].value);
        branch = path[cut][branch].parent;
      }
      count(bits, branches.shots[last]);
    }
  }
}

}  // namespace qnag::chain
