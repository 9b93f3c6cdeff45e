#pragma once

// All that a method is told: a circuit, and what is wanted of it.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "qnag/base/precision.h"
#include "qnag/circuit/output.h"
#include "qnag/circuit/readout_errors.h"
#include "qnag/methods/cost.h"

namespace qnag {

/// How values will be asked for.
struct Usage {
  std::size_t row_inputs = 0;  ///< the circuit's first inputs differ from row to row
  std::size_t rows = 1;        ///< how many rows an evaluation usually has
  bool with_gradient = true;
};

/// Exact numbers, with their vector-Jacobian product. A row has those of the readouts, and then the outputs'.
struct Values {
  std::vector<Observable> readouts;
  Usage usage;
  std::vector<Output> outputs;

  [[nodiscard]] bool has(Output::Kind kind) const {
    return std::ranges::count(outputs, kind, &Output::kind) > 0;
  }
  [[nodiscard]] std::size_t width(int circuit_qubits) const;
};

/// Pauli products that agree qubit by qubit, so that one shot measures them all.
struct Basis {
  std::string letters;  ///< one for each qubit, which is I where it is not measured
  std::vector<PauliProduct> terms;
};

/// Shots in each of some bases. Every angle of the circuit is a constant or an input.
struct Samples {
  std::vector<Basis> bases;
  std::uint64_t shots = 0;  ///< typical of a call. For counts, 0 asks for the exact probabilities
  bool are_counts = false;  ///< then there is one basis, of Z, with no terms, and earlier bits are wanted too
};

/// The state's derivatives by the inputs, from which the metric follows.
struct Tangents {};

struct CircuitTask {
  Circuit circuit;  ///< its noise is among its events
  std::variant<Values, Samples, Tangents> wanted;
  ReadoutErrors readout_errors;  ///< of terms and probabilities. For counts, each measurement has its own
  Precision precision = Precision::double_;
  std::string device = "cpu";
  std::optional<double> allowed_error;  ///< with none, no method may approximate

  [[nodiscard]] const Values* values() const { return std::get_if<Values>(&wanted); }
  [[nodiscard]] const Samples* samples() const { return std::get_if<Samples>(&wanted); }
  [[nodiscard]] bool wants_tangents() const { return std::holds_alternative<Tangents>(wanted); }
  [[nodiscard]] bool wants_counts() const { return samples() != nullptr && samples()->are_counts; }

  /// Empty unless values are wanted.
  [[nodiscard]] std::span<const Observable> readouts() const {
    return values() != nullptr ? values()->readouts : std::span<const Observable>();
  }

  /// These are of all its readouts.
  [[nodiscard]] double terms() const;
  [[nodiscard]] double letters() const;
};

/// For a task of values: the sums whose exact expectations are what its misread shots average to.
std::vector<PauliSum> misread_readouts(const CircuitTask& task);

/// Compiling, and a number of runs that suits such a task. Methods are compared by this.
double job_cycles(const CircuitTask& task, const Cost& cost);

/// What a run does of the work of a value with its gradient. Shots need only the way forward.
double share_of_gradient(const CircuitTask& task);

/// For a task of values: adds what it costs to read its outputs from so many stored amplitudes.
void add_cost_of_outputs(const CircuitTask& task, double amplitudes, Cost& cost);

/// Why a method that holds one pure state must refuse, or nothing if the circuit ends in such a state. The
/// second also checks that all that is wanted can be read from that state.
std::optional<std::string> why_not_pure(const Circuit& circuit);
std::optional<std::string> why_not_pure(const CircuitTask& task);

}  // namespace qnag
