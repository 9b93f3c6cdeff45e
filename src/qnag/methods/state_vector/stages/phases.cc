#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/methods/state_vector/stages.h"

namespace qnag {
namespace {

struct PhaseTerm {
  Mask mask = 0;
  SignedAngle angle;
};

// The tree's table spans at least the bits of `used`. The terms come by rising mask, and are changed.
PhaseTree sort_phases(std::span<PhaseTerm> terms, Mask used = 0) {
  for (const PhaseTerm& term : terms) used |= term.mask;
  PhaseTree tree{.shift = used == 0 ? 0 : std::countr_zero(used)};
  for (PhaseTerm& term : terms) term.mask >>= tree.shift;
  const auto take_below = [&](Mask end) {
    const auto count =
        std::ranges::partition_point(terms, [&](const PhaseTerm& term) { return term.mask < end; }) -
        terms.begin();
    return std::exchange(terms, terms.subspan(count)).first(count);
  };
  for (const PhaseTerm& term : take_below(1)) tree.everywhere.push_back(term.angle);
  tree.by_top_bit.resize(std::bit_width(used >> tree.shift));
  for (int top = 0; top < tree.bits(); ++top) {
    const std::span branch = take_below(bit(top + 1));
    for (PhaseTerm& term : branch) term.mask ^= bit(top);
    tree.by_top_bit[top] = sort_phases(branch);
  }
  return tree;
}

// A table is indexed by the parities that its terms check, so a parity of many bits costs no more than one
// bit.
struct Table {
  Table(std::span<const PhaseTerm> terms, int bits) : basis(bits) {
    for (const PhaseTerm& term : terms) {
      if (basis.add(term.mask)) checks.push_back(term.mask);
    }
  }

  [[nodiscard]] int bits() const { return static_cast<int>(checks.size()); }

  [[nodiscard]] PhaseTree tree_of(std::vector<PhaseTerm> terms) const {
    for (PhaseTerm& term : terms) term.mask = restrict_to(term.mask, basis.duals);
    std::ranges::sort(terms, {},
                      [](const PhaseTerm& term) { return std::pair(term.mask, term.angle.index); });
    return sort_phases(terms, low_bits(bits()));
  }

  // How the table's index changes along these directions.
  [[nodiscard]] Walk follow(TileMasks directions) const {
    for (Mask& direction : directions) direction = restrict_to(direction, checks);
    return Walk(directions);
  }

  TileDualBasis basis;
  TileMasks checks;
};

// If the terms check few parities, or fall into two lots that each do.
std::optional<SplitPhaseStage> split_phases(const std::vector<PhaseTerm>& terms, int table_bits, int bits) {
  constexpr int kMinBits = 6;
  constexpr int kMinBlockBits = 3;
  const bool needs_inner = table_bits > bits - kMinBlockBits;
  if (needs_inner && table_bits < kMinBits) return std::nullopt;
  const int inner_bits = needs_inner ? (table_bits + 3) / 2 : 0;
  Span first_checks;
  std::vector<PhaseTerm> first;
  std::vector<PhaseTerm> second;
  first.reserve(terms.size());
  second.reserve(terms.size());
  for (const PhaseTerm& term : terms) {
    if (first_checks.dimension() < inner_bits) first_checks.insert(term.mask);
    (needs_inner && first_checks.contains(term.mask) ? first : second).push_back(term);
  }
  const Table inner(first, bits);
  const Table outer(second, bits);
  if (outer.bits() > bits - 2) return std::nullopt;
  return SplitPhaseStage{inner.tree_of(std::move(first)), outer.tree_of(std::move(second)),
                         Walk(outer.basis.duals),         Walk(outer.basis.kernel),
                         inner.follow(outer.basis.duals), inner.follow(outer.basis.kernel)};
}

// Constants on several bits, as from CZ, would give a small table many branches. This multiplies them out.
std::vector<std::complex<double>> take_constants(std::vector<PhaseTerm>& terms, const Table& table,
                                                 const Plan& plan) {
  constexpr int kMaxBits = 8;
  if (!plan.rows_in_lanes || table.bits() > kMaxBits) return {};
  std::vector<std::complex<double>> fixed;
  std::erase_if(terms, [&](const PhaseTerm& term) {
    const AffineExpr& angle = plan.angles[term.angle.index];
    const Mask mask = restrict_to(term.mask, table.basis.duals);
    if (!angle.is_constant() || std::popcount(mask) < 2) return false;
    const std::complex<double> odd = std::polar(1.0, angle.constant / 2);
    fixed.resize(bit(table.bits()), 1);
    for (Mask i = 0; i < fixed.size(); ++i) fixed[i] *= parity(i & mask) ? odd : std::conj(odd);
    return true;
  });
  return fixed;
}

}  // namespace

std::optional<Stage> phase_stage(TileSpace& space, const Step& step, int bits) {
  const Plan& plan = space.plan();
  std::vector<PhaseTerm> terms;
  terms.reserve(step.rotations.size());
  for (const Rotation* rotation : step.rotations) {
    const Mask mask = space.entry_check(rotation->pauli.z) & low_bits(bits);
    const SpectatorParity sign = space.spectator_parity(rotation->pauli.z, false);
    if (plan.keeps_phase || mask != 0 || sign.tile != 0 || sign.lanes != 0)
      terms.push_back({mask, {space.place_of(rotation->angle), sign}});
  }
  if (terms.empty()) return std::nullopt;
  const Table table(terms, bits);
  if (auto split = plan.rows_in_lanes ? std::nullopt : split_phases(terms, table.bits(), bits))
    return std::move(*split);
  TileMasks directions = table.basis.duals;
  for (const Mask direction : table.basis.kernel) directions.push_back(direction);
  std::vector<std::complex<double>> fixed = take_constants(terms, table, plan);
  return PhaseStage{table.tree_of(std::move(terms)), Walk(directions), std::move(fixed)};
}

}  // namespace qnag
