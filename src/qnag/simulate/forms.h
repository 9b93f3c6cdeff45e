#pragma once

// Tasks whose answers give the wanted one's. They are offered to every method, in rounds, until an offer is
// cheap. So what can be derived is derived here, once: a method that has expectations of Pauli sums also has
// a few qubits' probabilities.

#include <memory>
#include <vector>

#include "qnag/simulate/recombination.h"

namespace qnag {

struct Form {
  std::shared_ptr<const CircuitTask> task;
  /// From this form's results to the wanted ones. They are applied from the last to the first.
  std::vector<std::shared_ptr<const Recombination>> maps;

  /// From a program for this form.
  [[nodiscard]] Program for_wanted_task(Program program) const;
};

/// Makes the forms in three rounds: those that cost little to make, those that only pay for a large task, and
/// last resorts.
class Forms {
 public:
  explicit Forms(std::shared_ptr<const CircuitTask> task) : made_{{std::move(task)}} {}
  std::vector<Form> next();

 private:
  std::vector<Form> made_;
  int round_ = 0;
};

}  // namespace qnag
