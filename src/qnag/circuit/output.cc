#include "qnag/circuit/output.h"

#include <algorithm>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

bool is_square_of(std::size_t size, const SparseMatrix& matrix) {
  const auto is_column = [&](std::int32_t column) {
    return column >= 0 && static_cast<std::size_t>(column) < size;
  };
  return matrix.row_starts.size() == size + 1 && matrix.row_starts.front() == 0 &&
         std::ranges::is_sorted(matrix.row_starts) &&
         matrix.row_starts.back() == std::ssize(matrix.entries) &&
         matrix.columns.size() == matrix.entries.size() && std::ranges::all_of(matrix.columns, is_column);
}

}  // namespace

void require_within(const Output& output, const Circuit& circuit) {
  constexpr int kMaxReadQubits = 40;
  using Kind = Output::Kind;
  require_distinct_qubits(circuit, "a measurement", output.qubits);
  const bool reads_all = output.kind == Kind::amplitudes || output.kind == Kind::fidelity;
  if (output.kind == Kind::amplitudes) require_static(circuit, "amplitudes");
  if (const Circuit* const target = output.target_circuit.get()) {
    require_static(*target, "amplitudes");
    if (target->qubits != circuit.qubits)
      reject("the target has {}, but the circuit has {}", counted(target->qubits, "qubit"), circuit.qubits);
    if (!target->inputs.empty())
      reject("the target has the parameters {}, but needs a value for each", quote_list(target->inputs));
    return;
  }
  const int qubits = reads_all ? circuit.qubits : static_cast<int>(output.qubits.size());
  if (qubits * (output.kind == Kind::paulis ? 2 : 1) > kMaxReadQubits)
    reject("a number for each state of {} qubits needs more memory than any machine has", qubits);
  if (output.kind == Kind::fidelity) {
    if (output.target->size() != bit(qubits)) {
      reject("the target has {}, but a state of {} has {}", counted(output.target->size(), "amplitude"),
             counted(qubits, "qubit"), bit(qubits));
    }
    require_normalized(*output.target, "the target");
  }
  if (output.kind == Kind::matrix && !is_square_of(bit(qubits), *output.matrix))
    reject("a matrix on {} must be {} x {}", counted(qubits, "qubit"), bit(qubits), bit(qubits));
}

}  // namespace qnag
