#include "qnag/circuit/observable.h"

#include "target.h"

void qnag::fuzz::read(std::string_view text) {
  const Observable observable = parse_observable(text, "fuzz");
  must_succeed([&] {
    const Observable again = parse_observable(print_observable(observable), "written");
    check(again.terms.size() == observable.terms.size());
    for (std::size_t i = 0; i < again.terms.size(); ++i) {
      check(again.terms[i].pauli == observable.terms[i].pauli &&
            again.terms[i].weight == observable.terms[i].weight);
    }
  });
}
