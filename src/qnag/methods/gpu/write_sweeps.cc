#include "qnag/methods/gpu/write_sweeps.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace qnag::gpu {
namespace {

class SweepWriter {
 public:
  SweepWriter(DevicePlan& plan, AngleNumbers& angle_numbers, const Tile& tile, int known_bits)
      : plan_(plan),
        angle_numbers_(angle_numbers),
        tile_(tile),
        bits_(std::max<int>(known_bits - tile.spectator_bits(), kMemberBits)) {}

  void write(const SweepDraft& draft) {
    choose_members(draft);
    place_threads();
    for (std::span rest = draft.rotations; !rest.empty();) {
      const auto phases = std::ranges::find_if_not(rest, &Rotation::is_phase) - rest.begin();
      add_phases(rest.first(phases));
      rest = rest.subspan(phases);
      if (!rest.empty()) rest = rest.subspan(add_flipping_turn(rest));
    }
    close_sweep();
  }

 private:
  using Layer = std::array<const Rotation*, kMemberBits>;  // by the bit of the members' number

  [[nodiscard]] Mask place_of(Mask flip) const { return tile_.place_of(plan_.support.coordinates(flip)); }

  [[nodiscard]] std::vector<Mask> in_qubits(std::vector<Mask> directions) const {
    for (Mask& direction : directions) {
      direction = combine(plan_.support.basis(), direction & low_bits(plan_.support.dimension()));
    }
    return directions;
  }

  [[nodiscard]] Mask pattern_of(Mask check) const { return restrict_to(check, member_qubits_); }

  // Each direction goes where it changes the sign of no real rotation before it, which keeps that in a layer.
  void choose_members(const SweepDraft& draft) {
    members_ = {};
    std::vector<const Rotation*> real_ones;
    const auto add = [&](Mask place) {
      for (const Rotation* rotation : real_ones) {
        if (parity(rotation->pauli.z & in_qubits(tile_.directions_of({place}))[0]))
          place ^= place_of(rotation->pauli.x);
      }
      return members_.insert(place);
    };
    for (const Rotation* rotation : draft.rotations) {
      const Mask place = place_of(rotation->pauli.x);
      // New directions are numbered in the order of their first use, so the nonzero amplitudes are a prefix.
      bits_ = std::max(bits_, static_cast<int>(std::bit_width(place)));
      if (add(place) && rotation->is_real()) real_ones.push_back(rotation);
    }
    for (int spare = bits_ - 1; members_.dimension() < kMemberBits; --spare) add(bit(spare));
    member_qubits_ = in_qubits(tile_.directions_of(members_.basis().to_vector()));
  }

  // Shared memory serves 128 bytes at once if they lie in different banks. So the lowest bits of a thread's
  // number each move one of the lowest bits of its place, and a higher one too where the members are in the
  // way.
  [[nodiscard]] std::vector<Mask> choose_thread_places() const {
    const int bank_bits = std::countr_zero(128 / plan_.shape.amplitude_bytes);
    Span taken = members_;
    for (int low = 0; low < std::min(bank_bits, bits_); ++low) {
      bool is_placed = taken.insert(bit(low));
      for (int high = bank_bits; high < bits_ && !is_placed; ++high)
        is_placed = taken.insert(bit(low) | bit(high));
    }
    for (const Mask place : taken.complement(bits_)) taken.insert(place);
    return {taken.basis().begin() + members_.dimension(), taken.basis().end()};
  }

  void place_threads() {
    std::vector<Mask> places = choose_thread_places();
    worker_qubits_ = in_qubits(tile_.worker_directions(places));

    sweep_ = {.first_turn = static_cast<unsigned>(plan_.turns.size()), .threads = 1U << places.size()};
    std::ranges::copy(members_.basis(), sweep_.flips);
    places.resize(std::bit_width(16 * std::size(sweep_.by_high_bits)));
    for (Mask t = 0; t < std::size(sweep_.by_low_bits); ++t) sweep_.by_low_bits[t] = combine(places, t);
    for (Mask t = 0; t < std::size(sweep_.by_high_bits); ++t)
      sweep_.by_high_bits[t] = combine(places, 16 * t);
    plan_.effort.amplitudes_swept += 3 * amplitudes_timed();
  }

  [[nodiscard]] double amplitudes_in_use() const { return std::ldexp(1, bits_ + tile_.spectator_bits()); }

  // Fewer than half of a team's threads are no quicker than half.
  [[nodiscard]] double amplitudes_timed() const {
    return std::ldexp(1, std::max(bits_, tile_.bits() - 1) + tile_.spectator_bits());
  }

  void close_sweep() {
    sweep_.end_turn = plan_.turns.size();
    sweep_.first_slot = add_to_last_pass(plan_, plan_.sweeps.size(), sweep_.slots);
    plan_.sweeps.push_back(sweep_);
    sweep_.first_turn = sweep_.end_turn;
    sweep_.slots = 0;
  }

  // Angles that differ by a constant or, with one input, by a factor share a slot, as a QAOA layer's do.
  TermAngle angle_of(const Rotation& rotation) {
    AffineExpr angle = rotation.angle.times(rotation.pauli.is_negated() ? -1 : 1);
    TermAngle split{.offset = std::exchange(angle.constant, 0)};
    if (angle.is_constant()) return split;
    split.weight = angle.terms.size() == 1 ? std::exchange(angle.terms[0].weight, 1) : 1;
    const auto [entry, is_new] = angle_numbers_.try_emplace(angle, plan_.angles.size());
    if (is_new) plan_.angles.push_back(angle);
    split.angle = entry->second;
    return split;
  }

  // This may begin another sweep of the same members.
  void make_room_for_slots(int count) {
    if (sweep_.slots + count <= kSlotsAtOnce) return;
    close_sweep();
    plan_.effort.amplitudes_swept += 3 * amplitudes_timed();
  }

  [[nodiscard]] bool needs_slot(const TermAngle& angle) const {
    return angle.weight != 0 && (sweep_.slots == 0 || plan_.slot_angles.back() != angle.angle);
  }

  // The multiply-adds are for an amplitude, forward and backward.
  void open_turn(TurnKind kind, Mask members, double multiply_adds) {
    const auto first = static_cast<unsigned>(plan_.terms.size());
    plan_.turns.push_back({kind, static_cast<unsigned>(members), first, first});
    plan_.effort.multiply_adds += multiply_adds * amplitudes_in_use();
    plan_.effort.amplitudes_turned += amplitudes_timed();
  }

  void add_term(Mask check, bool flip, const TermAngle& angle) {
    unsigned short slot = kNoSlot;
    if (needs_slot(angle)) {
      plan_.slot_angles.push_back(angle.angle);
      slot = sweep_.slots++;
    }
    plan_.terms.push_back({static_cast<unsigned>(restrict_to(check, worker_qubits_)),
                           odd_members(pattern_of(check), flip), slot, angle.weight});
    plan_.term_angles.push_back(angle);
    ++plan_.turns.back().end_term;
  }

  // A bit with no rotation gets an angle of zero.
  void add_layer(TurnKind kind, const Layer& layer) {
    Mask members = 0;
    for (int i = 0; i < kMemberBits; ++i) members |= layer[i] != nullptr ? bit(i) : 0;
    if (members == 0) return;
    make_room_for_slots(std::popcount(members));
    open_turn(kind, members, kind == kPhaseLayer ? 19 : 11 * std::popcount(members));
    for (const Rotation* rotation : layer) {
      TermAngle angle = rotation != nullptr ? angle_of(*rotation) : TermAngle{};
      angle.is_sheared = kind == kPhaseLayer ? 0 : 1;
      add_term(rotation != nullptr ? rotation->pauli.z : 0, false, angle);
    }
  }

  void add_phases(std::span<const Rotation* const> rotations) {
    std::map<Mask, std::vector<const Rotation*>> by_pattern;
    for (const Rotation* rotation : rotations) {
      const Mask check = rotation->pauli.z;
      if (pattern_of(check) != 0 || restrict_to(check, worker_qubits_) != 0)  // not a global phase
        by_pattern[pattern_of(check)].push_back(rotation);
    }
    Layer layer{};
    for (const auto& [pattern, alike] : by_pattern) {
      if (std::has_single_bit(pattern) && alike.size() == 1) {
        layer[std::countr_zero(pattern)] = alike[0];
      } else {
        add_phase_product(pattern, alike);
      }
    }
    add_layer(kPhaseLayer, layer);
  }

  void add_phase_product(Mask pattern, const std::vector<const Rotation*>& rotations) {
    std::vector<std::pair<TermAngle, Mask>> terms;
    for (const Rotation* rotation : rotations) terms.emplace_back(angle_of(*rotation), rotation->pauli.z);
    std::ranges::stable_sort(terms, {}, [](const auto& term) { return term.first.angle; });
    for (const auto& term : terms) {
      make_room_for_slots(needs_slot(term.first) ? 1 : 0);
      if (&term == terms.data() || sweep_.first_turn == plan_.turns.size())
        open_turn(kPhaseProduct, pattern, 14);
      add_term(term.second, false, term.first);
    }
  }

  // Returns how many of the first rotations the turn has taken.
  std::size_t add_flipping_turn(std::span<const Rotation* const> rotations) {
    const Rotation& first = *rotations.front();
    const auto flip_of = [&](const Rotation& rotation) {
      return members_.coordinates(place_of(rotation.pauli.x));
    };
    Layer layer{};
    std::size_t taken = 0;
    for (const Rotation* rotation : rotations) {
      const Mask flip = flip_of(*rotation);
      if (!rotation->controls.empty() || rotation->is_real() != first.is_real() ||
          !std::has_single_bit(flip) || pattern_of(rotation->pauli.z) != (first.is_real() ? flip : 0) ||
          layer[std::countr_zero(flip)] != nullptr)
        break;
      layer[std::countr_zero(flip)] = rotation;
      ++taken;
    }
    add_layer(first.is_real() ? kRealLayer : kImaginaryLayer, layer);
    if (taken > 0) return taken;

    make_room_for_slots(1);
    open_turn(first.is_real() ? kRealRotation : kImaginaryRotation, flip_of(first), 14);
    add_term(first.pauli.z, false, angle_of(first));
    for (const Control& control : first.controls) add_term(control.check, control.value, {});
    return 1;
  }

  DevicePlan& plan_;
  AngleNumbers& angle_numbers_;
  const Tile& tile_;
  int bits_;  // of the tile, in use so far
  MemberSweep sweep_{};
  Span members_;                     // as places
  std::vector<Mask> member_qubits_;  // the qubits that each bit of a member's number flips
  std::vector<Mask> worker_qubits_;
};

}  // namespace

void write_sweeps(DevicePlan& plan, AngleNumbers& angle_numbers, const Tile& tile, int known_bits,
                  std::span<const SweepDraft> drafts) {
  SweepWriter writer(plan, angle_numbers, tile, known_bits);
  for (const SweepDraft& draft : drafts) writer.write(draft);
}

}  // namespace qnag::gpu
