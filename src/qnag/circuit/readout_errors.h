#pragma once

// Readout errors, and what they make of an expectation.

#include <span>
#include <vector>

#include "qnag/circuit/observable.h"

namespace qnag {

struct ReadoutErrors {
  std::vector<ReadoutError> by_qubit;  ///< those beyond its end have none

  [[nodiscard]] ReadoutError operator[](std::size_t qubit) const {
    return qubit < by_qubit.size() ? by_qubit[qubit] : ReadoutError();
  }
  void set(std::size_t qubit, const ReadoutError& readout_error);

  [[nodiscard]] bool any() const { return !by_qubit.empty(); }

  /// Whether 0 and 1 are misread alike. An expectation is then only scaled.
  [[nodiscard]] bool is_symmetric() const;
  [[nodiscard]] double scale(const PauliProduct& product) const;
};

/// The observable whose exact expectation is what misread shots average to. Each factor that is not misread
/// symmetrically doubles its term.
Observable as_misread(const Observable& observable, const ReadoutErrors& readout_errors);

/// How many terms that makes of one, before equal ones are added up.
double terms_as_misread(const PauliProduct& product, const ReadoutErrors& readout_errors);

/// Whether that would make far more terms than the observables have.
bool are_too_many_as_misread(std::span<const Observable> observables, const ReadoutErrors& readout_errors);

}  // namespace qnag
