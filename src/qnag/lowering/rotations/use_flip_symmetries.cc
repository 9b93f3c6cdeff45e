#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "qnag/lowering/rotations/rewrites.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {
namespace {

using BlochVector = std::array<double, 3>;

void rotate(BlochVector& vector, char letter, double angle) {
  double& a = vector[(letter - 'X' + 1) % 3];
  double& b = vector[(letter - 'X' + 2) % 3];
  std::tie(a, b) =
      std::pair(std::cos(angle) * a - std::sin(angle) * b, std::sin(angle) * a + std::cos(angle) * b);
}

// The constant rotations that each qubit takes alone, before any other touches it.
struct Start {
  Start(const std::vector<Rotation>& rotations, int qubits) : includes(rotations.size()) {
    std::vector<BlochVector> vectors(qubits, {0, 0, 1});
    Mask touched = 0;
    for (std::size_t i = 0; i < rotations.size() && touched != low_bits(qubits); ++i) {
      const auto& [pauli, angle, controls] = rotations[i];
      Mask named = pauli.x | pauli.z;
      includes[i] =
          std::has_single_bit(named) && (named & touched) == 0 && controls.empty() && angle.is_constant();
      for (const Control& control : controls) named |= control.check;
      if (includes[i])
        rotate(vectors[std::countr_zero(named)], pauli.letter(std::countr_zero(named)), angle.constant);
      if (!includes[i]) touched |= named;
    }
    for (int qubit = 0; qubit < qubits; ++qubit) {
      const auto [x, y, z] = vectors[qubit];
      if (std::hypot(y, z) < 1e-15) along_x |= bit(qubit);
      if (x < 0) minus |= bit(qubit);
    }
  }

  std::vector<bool> includes;
  Mask along_x = 0;
  Mask minus = 0;
};

// On states with X^flips = +-1, whose amplitudes are kept where the pivot is 0.
struct Symmetry {
  Mask flips = 0;
  bool is_odd = false;

  [[nodiscard]] Mask pivot() const { return std::bit_floor(flips); }

  // Returns the sign that this leaves out of the product, which must commute with the symmetry.
  double reduce(Pauli& pauli) const {
    const bool crosses = (pauli.x & pivot()) != 0;
    const Pauli written = std::exchange(pauli, {crosses ? pauli.x ^ flips : pauli.x, pauli.z & ~pivot()});
    return (written.is_negated() != pauli.is_negated()) != (crosses && is_odd) ? -1 : 1;
  }
};

Mask find_flips(const std::vector<Rotation>& rotations, const Start& start, int qubits) {
  DualBasis checks(qubits);
  for_each_bit(low_bits(qubits) & ~start.along_x, [&](int qubit) { checks.add(bit(qubit)); });
  for (std::size_t i = 0; i < rotations.size() && !checks.kernel.empty(); ++i) {
    if (start.includes[i]) continue;
    checks.add(rotations[i].pauli.z);
    for (const Control& control : rotations[i].controls) checks.add(control.check);
  }
  return checks.kernel.empty() ? 0 : checks.kernel.back();
}

}  // namespace

void use_flip_symmetries(std::vector<Rotation>& rotations, std::span<PauliSum> readouts, int qubits) {
  while (true) {
    const Start start(rotations, qubits);
    const Mask flips = find_flips(rotations, start, qubits);
    if (flips == 0) return;
    const Symmetry symmetry{flips, parity(flips & start.minus)};
    std::vector<Rotation> reduced;
    for (std::size_t i = 0; i < rotations.size(); ++i) {
      if (start.includes[i] && (rotations[i].pauli.x | rotations[i].pauli.z) != symmetry.pivot())
        reduced.push_back(rotations[i]);
    }
    for (std::size_t i = 0; i < rotations.size(); ++i) {
      if (start.includes[i]) continue;
      Rotation& rotation = rotations[i];
      if (symmetry.reduce(rotation.pauli) < 0) rotation.angle = rotation.angle.times(-1);
      for (Control& control : rotation.controls) control.check &= ~symmetry.pivot();
      if (rotation.pauli != Pauli{} || !rotation.controls.empty()) reduced.push_back(std::move(rotation));
    }
    rotations = std::move(reduced);
    for (PauliSum& readout : readouts) {
      std::erase_if(readout.terms, [&](const PackedTerm& term) { return parity(term.pauli.z & flips); });
      for (PackedTerm& term : readout.terms) term.weight *= symmetry.reduce(term.pauli);
    }
  }
}

}  // namespace qnag
