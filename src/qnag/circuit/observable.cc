#include "qnag/circuit/observable.h"

#include <algorithm>

#include "qnag/base/error.h"

namespace qnag {

PauliProduct PauliProduct::on(char letter, int qubit) {
  PauliProduct product;
  product.multiply_by(letter, qubit);
  return product;
}

char PauliProduct::letter(int qubit) const {
  const auto found = std::ranges::lower_bound(factors, qubit, {}, &PauliFactor::qubit);
  return found != factors.end() && found->qubit == qubit ? found->letter : 'I';
}

int PauliProduct::multiply_by(char letter, int qubit) {
  if (letter == 'I') return 0;
  const auto place = std::ranges::lower_bound(factors, qubit, {}, &PauliFactor::qubit);
  if (place == factors.end() || place->qubit != qubit) {
    factors.insert(place, {qubit, letter});
    return 0;
  }
  const Pauli left = Pauli::on(place->letter, 0);
  const Pauli right = Pauli::on(letter, 0);
  place->letter = (left ^ right).letter(0);
  if (place->letter == 'I') factors.erase(place);
  return product_phase(left, right);
}

int Observable::qubits() const {
  int count = 0;
  for (const PauliTerm& term : terms) {
    if (!term.pauli.factors.empty()) count = std::max(count, term.pauli.factors.back().qubit + 1);
  }
  return count;
}

PauliProduct z_on(int first, int second) {
  PauliProduct product = PauliProduct::on('Z', first);
  if (second != first) product.multiply_by('Z', second);
  return product;
}

PauliSum pack(const Observable& observable) {
  PauliSum sum;
  for (const auto& [weight, product] : observable.terms) {
    Pauli pauli;
    for (const auto& [qubit, letter] : product.factors) pauli = pauli ^ Pauli::on(letter, qubit);
    sum.terms.push_back({weight, pauli});
  }
  return sum;
}

void require_within(const Observable& observable, const Circuit& circuit) {
  if (observable.qubits() <= circuit.qubits) return;
  reject("the observable acts on qubit {}, but {} has qubits 0 to {}", observable.qubits() - 1,
         circuit.source, circuit.qubits - 1);
}

}  // namespace qnag
