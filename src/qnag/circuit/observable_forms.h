#pragma once

// The two families of text that hold an observable. Each reads to the end, and gives terms that may repeat.

#include <vector>

#include "qnag/circuit/observable.h"
#include "qnag/circuit/text_cursor.h"

namespace qnag {

struct WrittenTerm {
  PauliProduct pauli;
  std::complex<double> weight = 1;
  std::string_view place;  ///< the text from where it begins
};

/// Sums and products: one term a line, and what OpenFermion, PennyLane and Cirq print.
std::vector<WrittenTerm> read_pauli_expression(TextCursor& text);

/// Qiskit's SparsePauliOp and its lists, and the repr of Cirq's PauliSum. Nothing if the text is none of
/// them.
std::optional<std::vector<WrittenTerm>> read_pauli_listing(TextCursor& text);

}  // namespace qnag
