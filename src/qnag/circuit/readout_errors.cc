#include "qnag/circuit/readout_errors.h"

#include <algorithm>
#include <map>
#include <utility>

namespace qnag {

void ReadoutErrors::set(std::size_t qubit, const ReadoutError& readout_error) {
  if (readout_error.any()) by_qubit.resize(std::max(by_qubit.size(), qubit + 1));
  if (qubit < by_qubit.size()) by_qubit[qubit] = readout_error;
}

bool ReadoutErrors::is_symmetric() const {
  return std::ranges::all_of(by_qubit, [](const ReadoutError& each) { return each.offset() == 0; });
}

double ReadoutErrors::scale(const PauliProduct& product) const {
  double scale = 1;
  for (const PauliFactor& factor : product.factors) scale *= (*this)[factor.qubit].scale();
  return scale;
}

Observable as_misread(const Observable& observable, const ReadoutErrors& readout_errors) {
  if (readout_errors.is_symmetric()) {
    Observable read = observable;
    for (PauliTerm& term : read.terms) term.weight *= readout_errors.scale(term.pauli);
    return read;
  }
  std::map<PauliProduct, double> weights;
  for (const PauliTerm& term : observable.terms) {
    std::vector<PauliTerm> parts = {{term.weight}};
    for (const PauliFactor& factor : term.pauli.factors) {
      const ReadoutError readout_error = readout_errors[factor.qubit];
      for (std::size_t i = parts.size(); i-- > 0;) {
        if (readout_error.offset() != 0)
          parts.push_back({parts[i].weight * readout_error.offset(), parts[i].pauli});
        parts[i].weight *= readout_error.scale();
        parts[i].pauli.factors.push_back(factor);
      }
    }
    for (PauliTerm& part : parts) weights[std::move(part.pauli)] += part.weight;
  }
  Observable read;
  for (const auto& [product, weight] : weights) read.terms.push_back({weight, product});
  return read;
}

double terms_as_misread(const PauliProduct& product, const ReadoutErrors& readout_errors) {
  double count = 1;
  for (const PauliFactor& factor : product.factors)
    count *= readout_errors[factor.qubit].offset() == 0 ? 1 : 2;
  return count;
}

bool are_too_many_as_misread(std::span<const Observable> observables, const ReadoutErrors& readout_errors) {
  if (readout_errors.is_symmetric()) return false;
  double room = 4096;
  for (const Observable& observable : observables) {
    for (const PauliTerm& term : observable.terms) room += 256 - terms_as_misread(term.pauli, readout_errors);
  }
  return room < 0;
}

}  // namespace qnag
