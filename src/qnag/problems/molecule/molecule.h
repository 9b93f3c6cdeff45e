#pragma once

#include <optional>
#include <span>
#include <vector>

#include "qnag/circuit/composite.h"
#include "qnag/problems/molecule/determinants.h"

namespace qnag {

/// Electrons in orbitals, which keep the caller's numbers and signs, and the determinant that circuits start
/// from. Of n orbitals, number p is qubit p with spin up, and qubit n + p with spin down.
class Molecule {
 public:
  /// Unless the caller knows, the integrals tell whether the start is the Hartree-Fock state.
  Molecule(Integrals integrals, Occupations start, std::optional<bool> is_hartree_fock = std::nullopt);

  [[nodiscard]] const Integrals& integrals() const { return integrals_; }
  [[nodiscard]] const Occupations& start() const { return start_; }
  [[nodiscard]] int orbitals() const { return integrals_.orbitals(); }
  [[nodiscard]] int electrons() const { return up_ + down_; }
  [[nodiscard]] int up() const { return up_; }
  [[nodiscard]] int down() const { return down_; }

  /// The number of unpaired electrons, which is 2S.
  [[nodiscard]] int spin() const { return up_ - down_; }

  [[nodiscard]] double start_energy() const { return energy_of(integrals_, start_); }
  [[nodiscard]] bool is_hartree_fock() const { return is_hartree_fock_; }

  [[nodiscard]] Molecule starting_from(Occupations start) const;

  /// With its orbitals in the order of `by_energy`.
  [[nodiscard]] Molecule sorted() const;

  /// So many of the lowest orbitals by that order.
  [[nodiscard]] std::vector<int> lowest_orbitals(int count) const;

  /// The orbitals that are not among the `orbitals` that hold the last `electrons`. Those that have no
  /// energies, as natural orbitals do not, go by their numbers.
  [[nodiscard]] std::vector<int> outside_active_space(int electrons, int orbitals) const;

  /// Without these orbitals, each of which stays full or empty. The others keep their order.
  [[nodiscard]] Molecule freeze(std::span<const int> frozen) const;

  [[nodiscard]] Observable hamiltonian() const;

  /// S₋S₊ = S² - Sz (Sz + 1). With the molecule's electrons no spin is below Sz, so this is 0 for its own
  /// spin and positive for any other.
  [[nodiscard]] Observable spin_excess() const;
  [[nodiscard]] Observable spin_squared() const;

  /// The doubles, and then the singles, that keep Sz, and perhaps every symmetry that the integrals show.
  /// They come in the same order however the orbitals are listed.
  [[nodiscard]] std::vector<Excitation> excitations(bool keeps_symmetry = true) const;

  [[nodiscard]] Circuit start_circuit() const;

  /// exp(t (T - T*)) for each excitation in each layer. The input t is named after the qubits that it would
  /// have if the orbitals were sorted, so the name too does not depend on how they are listed.
  [[nodiscard]] Circuit uccsd(bool keeps_symmetry = true, int layers = 1) const;

 private:
  Integrals integrals_;
  Occupations start_;
  std::vector<int> order_;  // `by_energy`
  int up_;
  int down_;
  bool is_hartree_fock_ = false;
};

}  // namespace qnag
