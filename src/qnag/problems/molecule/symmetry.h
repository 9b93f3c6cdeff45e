#pragma once

#include <span>
#include <vector>

#include "qnag/base/wide_mask.h"
#include "qnag/problems/molecule/integrals.h"

namespace qnag {

/// The spatial symmetries that the integrals show, each of which keeps or negates every orbital. That is D2h
/// or one of its subgroups, unless the Hamiltonian has more.
class Symmetry {
 public:
  explicit Symmetry(const Integrals& integrals);

  /// The irreducible representation of an orbital. Products are XORs, and the symmetric one is empty.
  [[nodiscard]] const WideMask& irrep(int orbital) const { return irreps_[orbital]; }

  /// Whether the product of these orbitals is symmetric.
  [[nodiscard]] bool allows(std::span<const int> orbitals) const;

 private:
  std::vector<WideMask> irreps_;
};

/// Whether the integrals have the symmetry of these labels, which run from 0 to 7 and multiply by XOR.
bool has_symmetry_of(const Integrals& integrals, std::span<const int> labels);

}  // namespace qnag
