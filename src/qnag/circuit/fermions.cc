#include "qnag/circuit/fermions.h"

#include <algorithm>

#include "qnag/base/error.h"

namespace qnag {

// An operator on mode j is X_j Z_<j (1 +- Z_j) / 2, with + if it creates. Each X moves left past the Z
// letters so far.
void FermionSum::add(Amplitude weight, std::span<const Ladder> product) {
  constexpr std::size_t kLongestProduct = 20;
  if (product.size() > kLongestProduct)
    reject("a product may have at most {} fermionic operators", kLongestProduct);
  WideMask x;
  for (const Ladder& ladder : product) {
    if (ladder.mode < 0 || ladder.mode >= kMaxQubits) reject("there is no mode {}", ladder.mode);
    while (std::ssize(below_) <= ladder.mode)
      below_.push_back(WideMask::below(static_cast<int>(below_.size())));
    x.flip(ladder.mode);
    weight /= 2;
  }
  ByZ& by_z = by_x_[x];
  for (Mask with_z = 0; with_z < bit(static_cast<int>(product.size())); ++with_z) {
    WideMask z;
    bool is_negated = false;
    for (int i = 0; i < std::ssize(product); ++i) {
      const auto [mode, creates] = product[i];
      is_negated ^= z.has(mode);
      z ^= below_[mode];
      if ((with_z & bit(i)) == 0) continue;
      z.flip(mode);
      is_negated ^= !creates;
    }
    by_z[z] += is_negated ? -weight : weight;
  }
}

std::vector<FermionSum::Term> FermionSum::terms(double negligible) const {
  std::vector<Term> terms;
  for (const auto& of_x : by_x_) {
    const WideMask& x = of_x.first;
    for (const auto& of_z : of_x.second) {
      if (std::abs(of_z.second) <= negligible) continue;
      const WideMask& z = of_z.first;
      Term& term = terms.emplace_back(Term{of_z.second * power_of_i(-common_count(x, z))});  // X Z = -i Y
      for_each_bit(x | z, [&](int q) {
        term.pauli.factors.push_back({q, !x.has(q) ? 'Z' : z.has(q) ? 'Y' : 'X'});
      });
    }
  }
  std::ranges::sort(terms, {}, &Term::pauli);
  return terms;
}

}  // namespace qnag
