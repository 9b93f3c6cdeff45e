#include "qnag/circuit/misreadings.h"

#include <algorithm>
#include <map>
#include <utility>

namespace qnag {

void Misreadings::set(std::size_t qubit, const Misreading& misreading) {
  if (misreading.any()) by_qubit.resize(std::max(by_qubit.size(), qubit + 1));
  if (qubit < by_qubit.size()) by_qubit[qubit] = misreading;
}

bool Misreadings::is_symmetric() const {
  return std::ranges::all_of(by_qubit, [](const Misreading& each) { return each.offset() == 0; });
}

double Misreadings::scale(const PauliProduct& product) const {
  double scale = 1;
  for (const PauliFactor& factor : product.factors) scale *= (*this)[factor.qubit].scale();
  return scale;
}

Observable as_misread(const Observable& observable, const Misreadings& misreadings) {
  if (misreadings.is_symmetric()) {
    Observable read = observable;
    for (PauliTerm& term : read.terms) term.weight *= misreadings.scale(term.pauli);
    return read;
  }
  std::map<PauliProduct, double> weights;
  for (const PauliTerm& term : observable.terms) {
    std::vector<PauliTerm> parts = {{term.weight}};
    for (const PauliFactor& factor : term.pauli.factors) {
      const Misreading misreading = misreadings[factor.qubit];
      for (std::size_t i = parts.size(); i-- > 0;) {
        if (misreading.offset() != 0)
          parts.push_back({parts[i].weight * misreading.offset(), parts[i].pauli});
        parts[i].weight *= misreading.scale();
        parts[i].pauli.factors.push_back(factor);
      }
    }
    for (PauliTerm& part : parts) weights[std::move(part.pauli)] += part.weight;
  }
  Observable read;
  for (const auto& [product, weight] : weights) read.terms.push_back({weight, product});
  return read;
}

double terms_as_misread(const Observable& observable, const Misreadings& misreadings) {
  double count = 0;
  for (const PauliTerm& term : observable.terms) {
    double parts = 1;
    for (const PauliFactor& factor : term.pauli.factors)
      parts *= misreadings[factor.qubit].offset() == 0 ? 1 : 2;
    count += parts;
  }
  return count;
}

}  // namespace qnag
