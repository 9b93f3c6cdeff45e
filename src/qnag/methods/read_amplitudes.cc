#include "qnag/methods/read_amplitudes.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {

namespace {

// Each row of a Hermitian matrix is a conjugated column, so an amplitude of 0 costs nothing.
Amplitudes apply_matrix(const SparseMatrix& matrix, std::span<const int> qubits, const Amplitudes& state) {
  std::vector<Mask> flips;
  for (const int qubit : qubits) flips.push_back(bit(qubit));
  std::vector<Mask> indices;
  for_each_combination(flips, 0, [&](Mask, Mask index) { indices.push_back(index); });
  const Mask own = indices.back();
  Amplitudes applied(state.size());
  for (Mask others = 0; others < state.size(); others = ((others | own) + 1) & ~own) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const Amplitude amplitude = state[others | indices[i]];
      if (amplitude == 0.0) continue;
      for (std::int64_t at = matrix.row_starts[i]; at < matrix.row_starts[i + 1]; ++at)
        applied[others | indices[matrix.columns[at]]] += std::conj(matrix.entries[at]) * amplitude;
    }
  }
  return applied;
}

Amplitudes apply_product(const Output& output, Amplitudes state) {
  for (std::size_t i = 0; i < output.qubits.size(); ++i) {
    const auto [letter, offset, scale] = output.factors[i];
    const Mask qubit = bit(output.qubits[i]);
    const double diagonal = letter == 'Z' ? scale : 0;
    const Amplitude lower_left = letter == 'X' ? scale : Amplitude(0, letter == 'Y' ? scale : 0);
    for (Mask zero = 0; zero < state.size(); zero = ((zero | qubit) + 1) & ~qubit) {
      const Amplitude u = state[zero];
      const Amplitude v = state[zero | qubit];
      state[zero] = (offset + diagonal) * u + std::conj(lower_left) * v;
      state[zero | qubit] = lower_left * u + (offset - diagonal) * v;
    }
  }
  return state;
}

}  // namespace

Amplitudes apply_operator(const Output& output, const Amplitudes& state) {
  return output.matrix ? apply_matrix(*output.matrix, output.qubits, state) : apply_product(output, state);
}

DiagonalProduct::DiagonalProduct(const Output& output) {
  for (std::size_t i = 0; i < output.qubits.size(); ++i) {
    const int qubit = output.qubits[i];
    const auto [letter, offset, scale] = output.factors[i];
    while (std::ssize(tables_) <= qubit / 8) tables_.emplace_back().fill(1);
    for (Mask byte = 0; byte < 256; ++byte)
      tables_[qubit / 8][byte] *= (byte & bit(qubit % 8)) != 0 ? offset - scale : offset + scale;
  }
}

}  // namespace qnag
