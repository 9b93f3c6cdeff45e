#include "qnag/problems/molecule/symmetry.h"

#include <cmath>
#include <initializer_list>

namespace qnag {
namespace {

// Calls `visit` with the orbitals of each integral that is more than rounding.
template <class Visit>
void for_each_coupling(const Integrals& integrals, const Visit& visit) {
  constexpr double kSymmetryNoise = 1e-8;
  integrals.for_each_two([&](int p, int q, int r, int s) {
    if (std::abs(integrals.two(p, q, r, s)) > kSymmetryNoise) visit({p, q, r, s});
    if (r == 0 && std::abs(integrals.one(p, q)) > kSymmetryNoise) visit({p, q});
  });
}

}  // namespace

// Each orbital begins with a representation of its own. An integral that is not zero says that a product is
// symmetric, which expresses one of those by the others.
Symmetry::Symmetry(const Integrals& integrals) {
  for (int p = 0; p < integrals.orbitals(); ++p) irreps_.push_back(WideMask::only(p));
  for_each_coupling(integrals, [&](std::initializer_list<int> orbitals) {
    WideMask product;
    for (const int orbital : orbitals) product ^= irreps_[orbital];
    if (product.empty()) return;
    int pivot = 0;
    for_each_bit(product, [&](int place) { pivot = place; });
    for (WideMask& irrep : irreps_) {
      if (irrep.has(pivot)) irrep ^= product;
    }
  });
}

bool Symmetry::allows(std::span<const int> orbitals) const {
  WideMask product;
  for (const int orbital : orbitals) product ^= irreps_[orbital];
  return product.empty();
}

bool has_symmetry_of(const Integrals& integrals, std::span<const int> labels) {
  bool holds = true;
  for_each_coupling(integrals, [&](std::initializer_list<int> orbitals) {
    int product = 0;
    for (const int orbital : orbitals) product ^= labels[orbital];
    holds = holds && product == 0;
  });
  return holds;
}

}  // namespace qnag
