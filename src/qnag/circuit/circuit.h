#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/circuit/gates.h"
#include "qnag/expr/graph.h"

namespace qnag {

/// A set of qubits: qubit q is bit q.
using Mask = std::uint64_t;

/// Sets of qubits are 64-bit masks; memory runs out long before.
constexpr int kMostQubits = 62;
constexpr int kMostGateQubits = 5;

constexpr Mask bit(int position) { return Mask{1} << static_cast<unsigned>(position); }

struct Operation {
  const Gate* gate = nullptr;
  std::array<std::uint8_t, kMostGateQubits> qubits{};
  std::array<Expr, kMostGateAngles> angles{};
  bool inverse = false;
  Mask controls = 0;       ///< further qubits that must be 1 for the gate to act
  Mask zero_controls = 0;  ///< and those that must be 0
  int line = 0;            ///< in the source file, or 0
};

/// Gates as they were written, with angles that are expressions of named inputs.
/// Rotations are exp(-i t P / 2), and qubit 0 is the lowest bit of a state's index.
struct Circuit {
  int qubits = 0;
  std::vector<std::string> inputs;  ///< in declaration order; input i is variable i of `angles`
  ExprGraph angles;
  std::vector<Operation> operations;

  Circuit() = default;
  explicit Circuit(int qubit_count);

  Expr add_input(std::string name);

  /// Appends a gate of the table, checking its qubits and angles. The result may be given controls.
  Operation& add(std::string_view gate, const std::vector<int>& on, const std::vector<Expr>& by = {});
};

}  // namespace qnag
