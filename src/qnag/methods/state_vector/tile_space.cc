#include "qnag/methods/state_vector/tile_space.h"

#include <algorithm>
#include <bit>

namespace qnag {

TileSpace::TileSpace(Plan& plan, Pass& pass, std::vector<Step>& steps, int least_bits)
    : plan_(plan), pass_(pass) {
  const int inner = plan.bits_in_entry();
  const int known = std::max(inner, plan.support.dimension());
  Span needed = extend_support(plan.support, steps, inner);
  const int new_bits = std::max(0, plan.support.dimension() - known);
  for (int i = 0; i < known && needed.dimension() + new_bits < inner + least_bits; ++i) needed.insert(bit(i));
  // Low bits come first, so that a tile is gathered in long runs, and a whole state keeps its order.
  for (int i = 0; i < known; ++i) {
    if (needed.contains(bit(i))) tile_.insert(bit(i));
  }
  for (const Mask direction : needed.basis()) tile_.insert(direction);
  pass.bits_before = tile_.dimension() - inner;
  for (const Mask spectator : tile_.complement(known)) pass.tile_directions.push_back(spectator >> inner);
  for (int i = 0; i < new_bits; ++i) tile_.insert(bit(known + i));
  pass.bits_after = tile_.dimension() - inner;
  for (int i = inner; i < tile_.dimension(); ++i) pass.directions.push_back(tile_.basis()[i] >> inner);
}

// With an even number of Y, -i P is imaginary, and so exchanges the parts.
TileIndex TileSpace::vector_flip(const Pauli& pauli) const {
  const Mask flip = tile_.coordinates(plan_.support.coordinates(pauli.x)) >> plan_.bits_in_lanes();
  return static_cast<TileIndex>(plan_.is_real ? flip : 2 * flip + (pauli.y_count() + 1) % 2);
}

TileIndex TileSpace::vector_check(Mask check) const {
  const Mask local =
      restrict_to(restrict_to(check, plan_.support.basis()), tile_.basis()) >> plan_.bits_in_lanes();
  return static_cast<TileIndex>(plan_.is_real ? local : 2 * local);
}

SpectatorParity TileSpace::spectator_parity(Mask check, bool flip) const {
  const Mask stored = restrict_to(check, plan_.support.basis());
  return {(stored >> plan_.bits_in_entry()) & combine(pass_.tile_directions, pass_.tiles() - 1),
          static_cast<std::uint8_t>(stored & low_bits(plan_.bits_in_lanes())), flip};
}

std::uint32_t TileSpace::place_of(const AffineExpr& angle) {
  constexpr std::size_t kMultiplier = 1'000'003;
  const auto hash_of = [](double number) { return std::bit_cast<std::size_t>(number + 0.0); };  // so -0 is 0
  std::size_t hash = hash_of(angle.constant);
  for (const auto& [node, weight] : angle.terms)
    hash = (hash * kMultiplier + node) * kMultiplier + hash_of(weight);
  for (auto [entry, end] = places_.equal_range(hash); entry != end; ++entry) {
    if (plan_.angles[entry->second] == angle) return entry->second;
  }
  plan_.angles.push_back(angle);
  return places_.emplace(hash, plan_.angles.size() - 1)->second;
}

SignedAngle TileSpace::phase_angle(const Rotation& rotation) {
  return {place_of(rotation.angle), spectator_parity(rotation.pauli.z, false)};
}

// (-i P psi)[j] = (-i)^(Y count + 1) (-1)^parity(j & z) psi[j ^ x]. With rows in lanes a constant sign goes
// into the angle, so that the kernels need look at no sign.
Turn TileSpace::turn_of(const Rotation& rotation) {
  const Pauli& pauli = rotation.pauli;
  const bool is_negated = pauli.is_negated() != rotation.is_real();
  const bool signs_angle = is_negated && plan_.rows_in_lanes;
  return {.flip = vector_flip(pauli),
          .check = vector_check(pauli.z) | (rotation.is_real() ? 0U : 1U),
          .lane_flip =
              static_cast<std::uint8_t>(plan_.support.coordinates(pauli.x) & low_bits(plan_.bits_in_lanes())),
          .angle = {signs_angle ? place_of(rotation.angle.times(-1)) : place_of(rotation.angle),
                    spectator_parity(pauli.z, is_negated && !signs_angle)}};
}

}  // namespace qnag
