#include "qnag/methods/subspace/space.h"

#include <numeric>
#include <utility>

#include "qnag/methods/subspace/recent_operators.h"

namespace qnag::subspace {
namespace {

// If the image of X^t is i^k X^s Z^z, it takes the start to the true state t away from it, and to i^(k + y)
// |s>.
Amplitudes true_factors(const Space& space, int qubits) {
  const auto images_of = [&](const Side& side) {
    std::vector<BasicPhasedPauli<WideMask>> images;
    for (std::size_t i = 0; i < side.size(); ++i) {
      WidePauli flips;
      for (int qubit = 0; qubit < qubits; ++qubit) {
        if (side[i].has(space.circuit.stored_as[qubit])) flips.x.flip(qubit);
      }
      images.push_back(space.circuit.frame.image(flips));
    }
    return images;
  };
  const auto of_columns = images_of(space.columns);
  Amplitudes factors;
  for (const auto& of_row : images_of(space.rows)) {
    for (const auto& of_column : of_columns) {
      const auto image = of_row * of_column;
      factors.push_back(space.circuit.phase.value_or(1) * power_of_i(-image.phase - image.pauli.y_count()));
    }
  }
  return factors;
}

}  // namespace

Placement::Placement(const Space& space, std::span<const int> qubits)
    : of_rows(space.rows.size()), of_columns(space.columns.size()) {
  for (int i = 0; i < std::ssize(qubits); ++i) {
    if (qubits[i] == Output::kIdle) continue;
    const int stored = space.circuit.stored_as[qubits[i]];
    const bool is_occupied = space.circuit.occupied.has(stored);
    for (std::size_t row = 0; row < of_rows.size(); ++row)
      of_rows[row] |= space.rows[row].has(stored) != is_occupied ? bit(i) : 0;
    for (std::size_t column = 0; column < of_columns.size(); ++column)
      of_columns[column] |= space.columns[column].has(stored) ? bit(i) : 0;
  }
}

WideMask Space::true_bits(std::size_t element) const {
  const WideMask stored =
      rows[element / columns.size()] ^ columns[element % columns.size()] ^ circuit.occupied;
  WideMask bits;
  for (int qubit = 0; qubit < std::ssize(circuit.stored_as); ++qubit) {
    if (stored.has(circuit.stored_as[qubit])) bits.flip(qubit);
  }
  return bits;
}

// A qubit that never moves counts with the rows.
Diagonal::Diagonal(const Space& space, const Output& product)
    : of_rows(space.rows.size(), 1), of_columns(space.columns.size(), 1) {
  for (std::size_t i = 0; i < product.qubits.size(); ++i) {
    const int stored = space.circuit.stored_as[product.qubits[i]];
    const bool is_column = space.columns.qubits().has(stored);
    const Side& side = is_column ? space.columns : space.rows;
    const auto [letter, offset, scale] = product.factors[i];
    for (std::size_t line = 0; line < side.size(); ++line)
      (is_column ? of_columns : of_rows)[line] *=
          side[line].has(stored) != space.circuit.occupied.has(stored) ? offset - scale : offset + scale;
  }
}

Compiled::Compiled(const Circuit& circuit, ConservingCircuit found, const Values& wanted,
                   const ReadoutErrors& readout_errors)
    : space(std::move(found)),
      plan(space.circuit.moves, space.rows, space.columns),
      angles(circuit, plan.angles, wanted.usage.row_inputs),
      qubits(circuit.qubits),
      outputs(wanted.outputs) {
  const WideFrame& frame = space.circuit.frame;
  for (const Observable& observable : wanted.readouts)
    readouts.push_back(recent_or_new_operator(
        readout_errors.any() ? framed_terms(as_misread(observable, readout_errors), frame)
                             : framed_terms(observable, frame),
        space, plan.is_complex));
  std::vector<int> all(qubits);
  std::iota(all.begin(), all.end(), 0);
  for (const Output& output : outputs) {
    if (output.is_diagonal_product()) {
      placements.emplace_back(Diagonal(space, output));
      continue;
    }
    const bool needs_amplitudes = output.kind != Output::Kind::probabilities;
    placements.emplace_back(Placement(space, needs_amplitudes ? all : output.qubits));
    if (needs_amplitudes && factors.empty()) factors = true_factors(space, qubits);
  }
}

}  // namespace qnag::subspace
