#include "qnag/engine/stages.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace qnag {
namespace {

constexpr Mask kMostFixedPhases = 256;

struct PhaseTerm {
  Mask mask = 0;
  SignedAngle angle;
};

// The tree's table spans at least the bits of `used`.
PhaseTree sort_phases(const std::vector<PhaseTerm>& terms, Mask used = 0) {
  for (const PhaseTerm& term : terms) used |= term.mask;
  PhaseTree tree{.shift = used == 0 ? 0 : std::countr_zero(used)};
  std::vector<std::vector<PhaseTerm>> by_top_bit(std::bit_width(used >> tree.shift));
  for (const PhaseTerm& term : terms) {
    const Mask mask = term.mask >> tree.shift;
    if (mask == 0) {
      tree.everywhere.push_back(term.angle);
    } else {
      by_top_bit[std::bit_width(mask) - 1].push_back({mask ^ std::bit_floor(mask), term.angle});
    }
  }
  for (const auto& branch : by_top_bit) tree.by_top_bit.push_back(sort_phases(branch));
  return tree;
}

// Translates the rotations of one pass from qubit masks to indices within a tile.
class PassBuilder {
 public:
  PassBuilder(Plan& plan, std::vector<Step> steps, bool narrow) : plan_(plan), steps_(std::move(steps)) {
    pass_.narrow = narrow;
    pass_.is_first = plan.passes.empty();
    pass_.first_angle = static_cast<std::uint32_t>(plan.angles.size());
    choose_directions();
  }

  Pass build() {
    for (const Step& step : steps_) {
      if (step.kind == StepKind::phases) {
        add_phases(step);
      } else if (step.kind == StepKind::general) {
        add_general(*step.rotations.front());
      } else {
        add_layer(step);
      }
    }
    pass_.angle_count = static_cast<std::uint32_t>(angle_indices_.size());
    return std::move(pass_);
  }

 private:
  void choose_directions() {
    Span& support = plan_.support;
    const int known_bits = support.dimension();
    tile_ = extend_support(support, steps_, pass_.narrow ? known_bits : plan_.lane_bits);
    pass_.bits_before = bits_ = tile_.dimension();

    const std::vector<Mask> spectators = tile_.complement(known_bits);
    const auto lanes_end = spectators.begin() + (pass_.narrow ? 0 : plan_.lane_bits);
    pass_.lane_directions.assign(spectators.begin(), lanes_end);
    pass_.tile_directions.assign(lanes_end, spectators.end());
    for (int i = known_bits; i < support.dimension(); ++i) tile_.insert(bit(i));
    pass_.bits_after = tile_.dimension();
    pass_.directions = tile_.basis();
  }

  TileIndex local_flip(const Rotation& rotation) {
    const Mask flip = tile_.coordinates(plan_.support.coordinates(rotation.pauli.x));
    bits_ = std::max(bits_, static_cast<int>(std::bit_width(flip)));
    return static_cast<TileIndex>(flip);
  }

  [[nodiscard]] Mask local_check(Mask check) const {
    return restrict_to(restrict_to(check, plan_.support.basis()), tile_.basis()) & low_bits(bits_);
  }

  [[nodiscard]] SpectatorParity spectator_parity(Mask check, bool flip) const {
    const Mask stored = restrict_to(check, plan_.support.basis());
    return {stored & combine(pass_.tile_directions, pass_.tiles() - 1),
            static_cast<std::uint8_t>(restrict_to(stored, pass_.lane_directions)), flip};
  }

  SignedAngle signed_angle(const Rotation& rotation) {
    // With no spectators, the sign goes into the angle and the kernels need not look at it.
    const bool negated = rotation.pauli.is_negated();
    const auto [entry, added] = angle_indices_.try_emplace(
        rotation.angle.times(negated && pass_.narrow ? -1 : 1), plan_.angles.size());
    if (added) plan_.angles.push_back(entry->first);
    return {entry->second, spectator_parity(rotation.pauli.z, negated && !pass_.narrow)};
  }

  void add_layer(const Step& step) {
    LayerStage stage{.imaginary = step.kind == StepKind::imaginary_layer};
    const int bits_before = bits_;
    stage.backward = split_into_sweeps(step, 2);
    bits_ = bits_before;
    stage.forward = split_into_sweeps(step, 3);
    pass_.stages.emplace_back(std::move(stage));
  }

  // The short sweep comes first, while a growing state is smallest. Four go as two and two.
  std::vector<Sweep> split_into_sweeps(const Step& step, std::size_t size) {
    std::vector<Sweep> sweeps;
    for (std::span rest = step.rotations; !rest.empty();) {
      const auto members = rest.first(rest.size() == 4 ? 2 : (rest.size() - 1) % size + 1);
      rest = rest.subspan(members.size());
      Sweep& sweep = sweeps.emplace_back();
      Span flips;
      for (const Rotation* rotation : members) {
        sweep.angles[sweep.size] = signed_angle(*rotation);
        flips.insert(sweep.flips[sweep.size++] = local_flip(*rotation));
      }
      sweep.bits = bits_;
      // A real rotation tells the two amplitudes of a pair apart, so each group starts where its Z checks are
      // even.
      DualBasis checks(bits_);
      for (const Rotation* rotation : members) checks.add(local_check(rotation->pauli.z));
      sweep.groups = Walk(step.kind == StepKind::real_layer ? checks.kernel : flips.complement(bits_));
    }
    return sweeps;
  }

  // The table is indexed by the parities that the terms check, so a parity of many bits costs no more than
  // one bit.
  void add_phases(const Step& step) {
    DualBasis checks(bits_);
    for (const Rotation* rotation : step.rotations) checks.add(local_check(rotation->pauli.z));
    // Constants on several bits, as from CZ, would give a small table many branches. They are multiplied out
    // now.
    const Mask all = low_bits(static_cast<int>(checks.duals.size()));
    const bool fixes_constants = pass_.narrow && all < kMostFixedPhases;
    std::vector<double> fixed_angles;
    std::vector<PhaseTerm> terms;
    for (const Rotation* rotation : step.rotations) {
      const Mask mask = restrict_to(local_check(rotation->pauli.z), checks.duals);
      const SpectatorParity sign = spectator_parity(rotation->pauli.z, false);
      if (fixes_constants && rotation->angle.is_constant() && std::popcount(mask) > 1 &&
          std::abs(rotation->angle.constant) < 100) {
        fixed_angles.resize(all + 1);
        for (Mask i = 0; i <= all; ++i)
          fixed_angles[i] += (parity(i & mask) ? 0.5 : -0.5) * rotation->angle.constant;
      } else if (plan_.keeps_phase || mask != 0 || sign.tile != 0 ||
                 sign.lanes != 0) {  // else a global phase
        terms.push_back({mask, signed_angle(*rotation)});
      }
    }
    if (terms.empty() && fixed_angles.empty()) return;
    checks.duals.insert(checks.duals.end(), checks.kernel.begin(), checks.kernel.end());
    PhaseStage stage{sort_phases(terms, all), Walk(checks.duals)};
    for (const double angle : fixed_angles) stage.fixed.push_back(std::polar(1.0, angle));
    pass_.stages.emplace_back(std::move(stage));
  }

  void add_general(const Rotation& rotation) {
    GeneralStage stage{
        .real = rotation.is_real(), .flip = local_flip(rotation), .angle = signed_angle(rotation)};
    stage.bits = bits_;
    stage.signs = static_cast<TileIndex>(local_check(rotation.pauli.z));
    DualBasis checks(bits_);
    std::vector<Control> independent;
    for (Control control : rotation.controls) {
      if (checks.add(local_check(control.check))) {
        independent.push_back(control);
        continue;
      }
      // Within the tile it repeats earlier controls; what it adds to them is a condition on the spectators.
      const Mask repeated = restrict_to(local_check(control.check), checks.duals);
      for (int i = 0; i < std::ssize(independent); ++i) {
        if ((repeated & bit(i)) == 0) continue;
        control = {control.check ^ independent[i].check, control.value != independent[i].value};
      }
      stage.spectator_controls.push_back(spectator_parity(control.check, control.value));
    }
    for (std::size_t i = 0; i < independent.size(); ++i) {
      stage.local_controls.push_back({static_cast<TileIndex>(checks.duals[i]),
                                      spectator_parity(independent[i].check, independent[i].value)});
    }
    checks.add(std::bit_floor(stage.flip));  // visit one amplitude of each pair
    stage.pairs = Walk(checks.kernel);
    pass_.stages.emplace_back(std::move(stage));
  }

  Plan& plan_;
  std::vector<Step> steps_;
  Pass pass_;
  Span tile_;
  int bits_ = 0;  // of the tile, in use so far
  std::map<AffineExpr, std::uint32_t> angle_indices_;
};

}  // namespace

void append_pass(Plan& plan, std::vector<Step> steps, bool narrow) {
  plan.passes.push_back(PassBuilder(plan, std::move(steps), narrow).build());
}

ReadoutTerms group_readout_terms(const Span& support, int lane_bits, std::span<const PauliSum> readouts) {
  const auto in_lanes = [&](Mask mask) { return static_cast<std::uint8_t>(mask & low_bits(lane_bits)); };
  // (flip, imaginary) -> (signs, readout) -> weight
  std::map<std::pair<Mask, bool>, std::map<std::pair<Mask, std::uint32_t>, double>> weights;
  for (std::uint32_t readout = 0; readout < readouts.size(); ++readout) {
    for (const auto& [weight, pauli] : readouts[readout].terms) {
      if (!support.contains(pauli.x)) continue;  // it pairs every amplitude with a zero
      auto& group = weights[{support.coordinates(pauli.x), pauli.y_count() % 2 == 1}];
      group[{restrict_to(pauli.z, support.basis()), readout}] += pauli.is_negated() ? -weight : weight;
    }
  }
  ReadoutTerms grouped;
  for (const auto& [key, group] : weights) {
    const auto first = static_cast<std::uint32_t>(grouped.terms.size());
    for (const auto& [term, weight] : group) {
      grouped.terms.push_back({term.first >> lane_bits, in_lanes(term.first), term.second, weight});
    }
    grouped.groups.push_back({key.first >> lane_bits, in_lanes(key.first), key.second, first,
                              static_cast<std::uint32_t>(grouped.terms.size())});
    ReadoutTerms::Group& added = grouped.groups.back();
    added.plain =
        group.size() == 1 && grouped.terms.back().signs == 0 && added.lane_flip == 0 && !added.imaginary;
  }
  std::ranges::stable_partition(grouped.groups,
                                [](const ReadoutTerms::Group& group) { return !group.plain; });
  return grouped;
}

}  // namespace qnag
