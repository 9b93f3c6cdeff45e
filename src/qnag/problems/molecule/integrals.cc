#include "qnag/problems/molecule/integrals.h"

#include "qnag/base/error.h"

namespace qnag {

Integrals::Integrals(int orbitals) : orbitals_(orbitals) {
  if (orbitals < 1 || orbitals > kMaxOrbitals)
    reject("a molecule has from 1 to {} orbitals, not {}", kMaxOrbitals, orbitals);
  one_.resize(pair(orbitals, 0));
  two_.resize(pair(one_.size(), 0));
}

Integrals Integrals::of(std::span<const int> kept) const {
  Integrals chosen(static_cast<int>(kept.size()));
  chosen.core = core;
  chosen.for_each_two([&](int p, int q, int r, int s) {
    chosen.one(p, q) = one(kept[p], kept[q]);
    chosen.two(p, q, r, s) = two(kept[p], kept[q], kept[r], kept[s]);
  });
  return chosen;
}

}  // namespace qnag
