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
};

/// For readouts after a circuit with no transforms and no trained noise. Nothing if a cone with no noise has
/// more than `max_qubits`, if no method takes one, or if all together have more than `max_gates`.
std::optional<Shapes> find_shapes(const CircuitTask& task, std::span<const Observable> readouts,
                                  const ReadoutErrors& errors, const Chooser& chooser, double max_gates,
                                  int max_qubits = kMaxPureConeQubits);

Cost cost_of(const Shapes& found);

}  // namespace qnag::cones
