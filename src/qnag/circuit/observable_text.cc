#include <algorithm>
#include <cmath>
#include <map>

#include "qnag/base/error.h"
#include "qnag/circuit/observable_forms.h"

namespace qnag {

Observable parse_observable(std::string_view text, const std::string& source) {
  TextCursor cursor(text, source);
  cursor.skip_space(true);
  if (cursor.accept("QubitOperator:")) cursor.skip_space(true);
  std::optional<std::vector<WrittenTerm>> written = read_pauli_listing(cursor);
  if (!written) written = read_pauli_expression(cursor);
  if (written->empty()) reject("{}: the observable has no terms", source);

  std::map<PauliProduct, std::size_t> indices;
  std::vector<WrittenTerm> sums;
  double largest = 0;
  for (const WrittenTerm& term : *written) {
    const auto [entry, added] = indices.try_emplace(term.pauli, sums.size());
    if (added) sums.push_back({term.pauli, 0, term.place});
    sums[entry->second].weight += term.weight;
    largest = std::max(largest, std::abs(term.weight));
  }
  Observable observable;
  for (const auto& [pauli, weight, place] : sums) {
    if (!(std::abs(weight) < 1e300)) cursor.fail_at(place, "this coefficient is too large");
    if (std::abs(weight.imag()) > 1e-10 * largest) {
      cursor.fail_at(
          place,
          fmt::format("the observable is not Hermitian: this term's coefficient has the imaginary part {}",
                      weight.imag()));
    }
    observable.terms.push_back({weight.real(), pauli});
  }
  return observable;
}

std::string print_pauli(const PauliProduct& pauli) {
  std::string text;
  for (const auto& [qubit, letter] : pauli.factors)
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", letter, qubit);
  return text;
}

std::string print_observable(const Observable& observable) {
  std::string text;
  for (const PauliTerm& term : observable.terms) {
    text +=
        fmt::format("{}{}{}\n", term.weight, term.pauli.factors.empty() ? "" : " ", print_pauli(term.pauli));
  }
  return text;
}

}  // namespace qnag
