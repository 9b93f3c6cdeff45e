#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/composite.h"

namespace qnag {

constexpr int kMostOrbitals = 100;

/// Those of real orbitals, which both spins share. Equal integrals are stored once.
class Integrals {
 public:
  explicit Integrals(int orbitals);

  [[nodiscard]] int orbitals() const { return orbitals_; }

  double core = 0;
  [[nodiscard]] double& one(int p, int q) { return one_[pair(p, q)]; }
  [[nodiscard]] double one(int p, int q) const { return one_[pair(p, q)]; }

  /// (pq|rs), in the chemists' order.
  [[nodiscard]] double& two(int p, int q, int r, int s) { return two_[pair(pair(p, q), pair(r, s))]; }
  [[nodiscard]] double two(int p, int q, int r, int s) const { return two_[pair(pair(p, q), pair(r, s))]; }

  /// Calls `visit(p, q, r, s)` once for each that is stored.
  template <class Visit>
  void for_each_two(const Visit& visit) const {
    for (int p = 0; p < orbitals_; ++p) {
      for (int q = 0; q <= p; ++q) {
        for (int r = 0; r <= p; ++r) {
          for (int s = 0; s <= (r == p ? q : r); ++s) visit(p, q, r, s);
        }
      }
    }
  }

  /// For these orbitals, in this order.
  [[nodiscard]] Integrals of(std::span<const int> kept) const;

 private:
  static std::size_t pair(std::size_t a, std::size_t b) {
    return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
  }

  int orbitals_;
  Vector one_;
  Vector two_;
};

/// Electrons in orbitals. Of n orbitals, number p is qubit p with spin up, and qubit n + p with spin down.
class Molecule {
 public:
  /// `spin` is the number of unpaired electrons. It finds the Hartree-Fock determinant, and sorts the
  /// orbitals by their occupation in it and then by their energy.
  Molecule(const Integrals& integrals, int electrons, int spin);

  [[nodiscard]] const Integrals& integrals() const { return integrals_; }
  [[nodiscard]] int orbitals() const { return integrals_.orbitals(); }
  [[nodiscard]] int electrons() const { return up_ + down_; }
  [[nodiscard]] int spin() const { return up_ - down_; }

  /// Without these orbitals, each of which stays full or empty.
  [[nodiscard]] Molecule freeze(std::span<const int> frozen) const;

  [[nodiscard]] double hartree_fock_energy() const;
  [[nodiscard]] Observable hamiltonian() const;

  /// The doubles, and then the singles, that keep the spin, and perhaps every symmetry that the integrals
  /// show.
  [[nodiscard]] std::vector<Excitation> excitations(bool keeps_symmetry = true) const;

  [[nodiscard]] Circuit hartree_fock() const;

  /// exp(t (T - T*)) for each excitation, where t is an input that is named after its qubits.
  [[nodiscard]] Circuit uccsd(bool keeps_symmetry = true) const;

 private:
  [[nodiscard]] std::vector<int> occupations() const;

  Integrals integrals_;
  int up_;
  int down_;
};

bool is_fcidump(std::string_view text);

/// As PySCF, Psi4 and Molpro write one for restricted orbitals. An error names its line.
Molecule parse_fcidump(std::string_view text, const std::string& source);
std::string print_fcidump(const Molecule& molecule);

}  // namespace qnag
