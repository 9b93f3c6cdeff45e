#include "qnag/methods/read_amplitudes.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {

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

}  // namespace qnag
