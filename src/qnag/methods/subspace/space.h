#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "qnag/methods/angle_map.h"
#include "qnag/methods/subspace/observable.h"
#include "qnag/methods/subspace/plan.h"
#include "qnag/methods/task.h"

namespace qnag::subspace {

/// The strings that a circuit's counts allow.
struct Space {
  ConservingCircuit circuit;
  Side rows;
  Side columns;

  explicit Space(ConservingCircuit found) : Space(Division(found.sets), std::move(found)) {}

  [[nodiscard]] std::size_t size() const { return rows.size() * columns.size(); }

  /// The true qubits that are 1 in an element.
  [[nodiscard]] WideMask true_bits(std::size_t element) const;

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

/// The entries of a diagonal product: each is its row's number times its column's.
struct Diagonal {
  Vector of_rows;
  Vector of_columns;

  Diagonal(const Space& space, const Output& product);
};

/// A circuit and its readouts, compiled once. It is immutable, so threads may share it.
struct Compiled {
  Space space;
  Plan plan;
  AngleMap angles;
  std::vector<std::shared_ptr<const Operator>> readouts;

  int qubits;
  std::vector<Output> outputs;
  std::vector<std::variant<Placement, Diagonal>> placements;  ///< one for each of those
  Amplitudes factors;  ///< if one of those needs it: an element times this is the true amplitude

  Compiled(const Circuit& circuit, ConservingCircuit found, const Values& wanted,
           const ReadoutErrors& readout_errors);
};

}  // namespace qnag::subspace
