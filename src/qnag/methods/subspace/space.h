#pragma once

#include <memory>
#include <vector>

#include "qnag/circuit/output.h"
#include "qnag/circuit/readout_errors.h"
#include "qnag/methods/angle_map.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/methods/subspace/observable.h"
#include "qnag/methods/subspace/plan.h"

namespace qnag::subspace {

/// The strings that a circuit's counts allow.
struct Space {
  ConservingCircuit circuit;
  Side rows;
  Side columns;

  explicit Space(ConservingCircuit found) : Space(Division(found.sets), std::move(found)) {}

  [[nodiscard]] std::size_t size() const { return rows.size() * columns.size(); }

  /// Whether this true qubit is 1 in an element.
  [[nodiscard]] bool is_one(std::size_t element, int qubit) const {
    const int stored = circuit.stored_as[qubit];
    const bool has_moved =
        rows[element / columns.size()].has(stored) || columns[element % columns.size()].has(stored);
    return has_moved != circuit.occupied.has(stored);
  }

 private:
  Space(const Division& division, ConservingCircuit&& found)
      : circuit(std::move(found)),
        rows(division.row_sets, circuit.occupied),
        columns(division.column_sets, circuit.occupied) {}
};

/// Where each element lies among the outcomes or the true amplitudes: at its row's number XOR its column's.
struct Placement {
  std::vector<Mask> of_rows;
  std::vector<Mask> of_columns;

  /// Bit i is that of `qubits[i]`.
  Placement(const Space& space, std::span<const int> qubits);
};

/// A circuit and its readouts, compiled once. It is immutable, so threads may share it.
struct Compiled {
  Space space;
  Plan plan;
  AngleMap angles;
  std::vector<Operator> readouts;

  int qubits;
  std::vector<Output> outputs;
  std::vector<Placement> placements;  ///< one for each of those
  Amplitudes factors;  ///< if one of those needs it: an element times this is the true amplitude

  Compiled(const Circuit& circuit, ConservingCircuit found, std::span<const Observable> observables,
           std::vector<Output> read, std::size_t row_inputs, const ReadoutErrors& readout_errors);
};

}  // namespace qnag::subspace
