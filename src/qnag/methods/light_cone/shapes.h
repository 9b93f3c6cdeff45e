#pragma once

// Cones that differ only in their angles and in the numbers of their qubits have one shape, and are its rows.

#include <cstdint>
#include <optional>
#include <vector>

#include "qnag/methods/method.h"

namespace qnag::cones {

constexpr int kMaxPureConeQubits = 26;

/// What a term of a shape, on one of its rows, adds to a readout of the whole task.
struct Share {
  std::size_t term = 0;
  std::size_t readout = 0;
  double weight = 0;
  std::size_t cone = 0;  ///< the first cone that this row stands for
};

struct Row {
  std::vector<std::uint32_t> angles;  ///< for each input of the shape, a place in `Shapes::angles`
  std::vector<Share> shares;
};

struct Shape {
  std::shared_ptr<CircuitTask> task;  ///< every input differs by row, and each readout is one term
  std::vector<Row> rows;
  Choice choice;
};

struct Shapes {
  std::vector<Shape> shapes;
  std::vector<AffineExpr> angles;
  Vector constants;                     ///< the identity's weight in each readout
  std::vector<std::vector<int>> cones;  ///< each cone's qubits, in the order of its shape's
  double gates = 0;                     ///< of all the cones together
};

/// The cycles that all cones together may cost, and the least that each gate of one does.
struct Budget {
  double cycles = HUGE_VAL;
  double a_gate = 0;
  double an_amplitude = 0;  ///< of the cone's state, for each gate
};

/// For readouts after a circuit with no transforms and no trained noise. Nothing if a cone with no noise has
/// more than `max_qubits`, if no method takes one, or if they exceed the budget.
std::optional<Shapes> find_shapes(const CircuitTask& task, std::span<const Observable> readouts,
                                  const ReadoutErrors& errors, const Chooser& chooser, const Budget& budget,
                                  int max_qubits = kMaxPureConeQubits);

/// Of the search, and of going through all the shapes so many times in each run.
Cost cost_of(const Shapes& found, double runs);
Cost cost_of_search(double cones, double gates);

}  // namespace qnag::cones
