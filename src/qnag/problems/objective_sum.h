#pragma once

// A weighted sum of objectives, as plain data. `sum_problem.h` compiles it.

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/observable.h"
#include "qnag/circuit/output.h"
#include "qnag/simulate/options.h"

namespace qnag {

/// The conditional value at risk: the mean cost over the share `alpha` of outcomes that cost least.
struct Cvar {
  std::vector<int> qubits;  ///< bit i of an outcome is qubits[i]
  Vector costs;             ///< of each outcome
  double alpha = 1;
};

struct ObjectiveSum {
  /// One number that is read from a circuit.
  struct Term {
    double weight = 1;
    std::size_t circuit = 0;                         ///< its index in `circuits`
    std::variant<Observable, Output, Cvar> readout;  ///< an Output is a fidelity
    SimulatorOptions simulator;                      ///< only an Observable takes shots
  };

  /// A term that the caller computes, so it cannot be stored. `function` takes a number of points, row by
  /// row, and returns their values and, if they are wanted, their gradients.
  struct OwnTerm {
    double weight = 1;
    std::vector<std::string> parameters;
    std::function<std::pair<Vector, Vector>(std::size_t rows, Vector points, bool with_gradient)> function;
  };

  std::vector<std::string> parameters;  ///< each term finds its own among these by name
  std::vector<Circuit> circuits;
  std::vector<Term> terms;
  std::vector<OwnTerm> own_terms;
  double constant = 0;

  /// The circuit of every term, or null if they do not all have the same.
  [[nodiscard]] const Circuit* only_circuit() const {
    const bool has_one = circuits.size() == 1 && own_terms.empty() && circuits[0].inputs == parameters;
    return has_one ? circuits.data() : nullptr;
  }
};

}  // namespace qnag
