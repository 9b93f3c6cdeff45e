#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "qnag/circuit/circuit.h"
#include "qnag/lowering/lowered.h"
#include "qnag/methods/angle_map.h"
#include "qnag/methods/state_vector/kernels/kernels.h"
#include "qnag/methods/state_vector/planner.h"
#include "qnag/methods/state_vector/state_reader.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

struct CompileOptions {
  /// The circuit's first inputs differ from row to row. The others, the parameters, are shared by all rows.
  std::size_t row_inputs = 0;
  std::size_t rows = 1;  ///< how many rows an evaluation usually has; it guides the layout
  Precision precision = Precision::double_;  ///< double whatever this says, with transforms or outputs
  std::vector<Output> outputs;

  /// These override the compiler's choices. They change the speed, never the result.
  Layout layout = Layout::automatic;
  int tile_bits = 0;
  std::vector<Framing> framings = {Framing::permutations, Framing::cliffords};
};

/// A circuit and its readouts, compiled once for this processor. It is immutable, so threads may share it.
struct CompiledCircuit {
  const Kernels* kernels = nullptr;
  Precision precision = Precision::double_;
  Framing framing = Framing::permutations;
  int qubits = 0;
  std::size_t gates = 0;
  std::size_t row_inputs = 0;
  std::size_t parameters = 0;
  std::size_t readouts = 0;
  Plan plan;
  AngleMap angles;
  StateReader state_reader;

  [[nodiscard]] std::size_t state_bytes() const { return (2 * kernels->vector_bytes) << plan.entry_bits(); }
};

/// For a static circuit without noise, of at most kMaxPackedQubits, that has all the readouts' qubits.
CompiledCircuit compile(const Circuit& circuit, std::span<const PauliSum> readouts,
                        const CompileOptions& options = {});

/// The cheapest of some ways to lower it, whose angles are of the circuit's graph.
CompiledCircuit compile_lowered(const Circuit& circuit, std::span<const Lowered> ways,
                                const CompileOptions& options);

/// The plan's layout, passes and memory, for people.
std::string explain(const CompiledCircuit& compiled);

}  // namespace qnag
