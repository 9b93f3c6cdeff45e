#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace qnag {

constexpr int kMaxGateAngles = 4;

/// One factor of a gate: exp(-i t P / 2) where every control is 1, with t = half_turns * pi + weights .
/// angles. `pattern` has a letter for each of the gate's qubits: I, X, Y or Z spell P, and 'c' marks a
/// control. With no Pauli letter the step is a phase. An 'N' makes the step a NOT of that qubit instead.
struct GateStep {
  std::string_view pattern;
  double half_turns = 0;
  std::array<double, kMaxGateAngles> weights{};
};

/// A gate is one row: readers, the writer, the methods and the diagrams all work from it. The steps, in time
/// order, give Qiskit's matrix exactly, global phase included, so any gate can be controlled.
struct Gate {
  std::string_view name;
  int angles = 0;
  std::vector<GateStep> steps;

  [[nodiscard]] int qubits() const { return static_cast<int>(steps.front().pattern.size()); }

  /// How many of the first qubits only ever control.
  [[nodiscard]] int controls() const;
};

std::span<const Gate> gate_table();

/// The row with this name, or null.
const Gate* find_gate(std::string_view name);

}  // namespace qnag
