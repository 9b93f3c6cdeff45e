#include "qnag/methods/state_vector/tile_space.h"

#include <algorithm>
#include <bit>

namespace qnag {

TileSpace::TileSpace(Plan& plan, Pass& pass, std::vector<Step>& steps, int least_bits, int qubits)
    : plan_(plan), flips_(qubits), checks_(qubits) {
  const int inner = plan.bits_in_entry();
  const int known = std::max(inner, plan.support.dimension());
  Span needed = extend_support(plan.support, steps, inner);
  const int new_bits = std::max(0, plan.support.dimension() - known);
  for (int i = 0; i < known && needed.dimension() + new_bits < inner + least_bits; ++i) needed.insert(bit(i));
  Span tile;  // as indices of the state's amplitudes
  // Low bits come first, so that a tile is gathered in long runs, and a whole state keeps its order.
  for (int i = 0; i < known; ++i) {
    if (needed.contains(bit(i))) tile.insert(bit(i));
  }
  for (const Mask direction : needed.basis()) tile.insert(direction);
  pass.bits_before = tile.dimension() - inner;
  for (const Mask spectator : tile.complement(known)) pass.tile_directions.push_back(spectator >> inner);
  for (int i = 0; i < new_bits; ++i) tile.insert(bit(known + i));
  pass.bits_after = tile.dimension() - inner;
  for (int i = inner; i < tile.dimension(); ++i) pass.directions.push_back(tile.basis()[i] >> inner);
  spectators_ = combine(pass.tile_directions, pass.tiles() - 1);
  for (int qubit = 0; qubit < qubits; ++qubit) {
    const Mask flip = plan.support.coordinates(bit(qubit));
    const Mask check = restrict_to(bit(qubit), plan.support.basis());
    flips_[qubit] = {flip, tile.coordinates(flip)};
    checks_[qubit] = {check, restrict_to(check, tile.basis())};
  }
  std::size_t rotations = 0;
  for (const Step& step : steps) rotations += step.rotations.size();
  places_.reserve(rotations);
}

TileSpace::Image TileSpace::image_of(Mask qubits, const std::vector<Image>& by_qubit) {
  Image sum;
  for_each_bit(qubits, [&](int qubit) {
    sum = {sum.stored ^ by_qubit[qubit].stored, sum.local ^ by_qubit[qubit].local};
  });
  return sum;
}

TileIndex TileSpace::vector_check(Mask check) const { return vector_check(image_of(check, checks_)); }

TileIndex TileSpace::vector_check(const Image& check) const {
  const Mask local = check.local >> plan_.bits_in_lanes();
  return static_cast<TileIndex>(plan_.is_real ? local : 2 * local);
}

SpectatorParity TileSpace::spectator_parity(Mask check, bool flip) const {
  return spectator_parity(image_of(check, checks_), flip);
}

SpectatorParity TileSpace::spectator_parity(const Image& check, bool flip) const {
  return {(check.stored >> plan_.bits_in_entry()) & spectators_,
          static_cast<std::uint8_t>(check.stored & low_bits(plan_.bits_in_lanes())), flip};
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

// (-i P psi)[j] = (-i)^(Y count + 1) (-1)^parity(j & z) psi[j ^ x]. With an even number of Y that is
// imaginary, and so exchanges the parts. With rows in lanes a constant sign goes into the angle, so that the
// kernels need look at no sign.
Turn TileSpace::turn_of(const Rotation& rotation) {
  const Image flip = image_of(rotation.pauli.x, flips_);
  const Image check = image_of(rotation.pauli.z, checks_);
  const Mask entry_flip = flip.local >> plan_.bits_in_lanes();
  const TileIndex parts = rotation.is_real() ? 0 : 1;
  const bool is_negated = rotation.pauli.is_negated() != rotation.is_real();
  const bool signs_angle = is_negated && plan_.rows_in_lanes;
  return {.flip = static_cast<TileIndex>(plan_.is_real ? entry_flip : 2 * entry_flip + parts),
          .check = vector_check(check) | parts,
          .lane_flip = static_cast<std::uint8_t>(flip.stored & low_bits(plan_.bits_in_lanes())),
          .angle = {signs_angle ? place_of(rotation.angle.times(-1)) : place_of(rotation.angle),
                    spectator_parity(check, is_negated && !signs_angle)}};
}

}  // namespace qnag
