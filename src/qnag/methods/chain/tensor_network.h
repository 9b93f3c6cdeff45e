#pragma once

// A circuit as a network. A two-qubit gate is a sum of two products, and the bit that says which is a bond
// between its qubits.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag::chain {

constexpr int kMaxBonds = 10;  ///< at a cut

/// A 2 x 2 matrix on one qubit, where c and s are the cosine and sine of half the angle, and P is the letter.
struct Factor {
  enum class Form : std::uint8_t {
    rotation,   ///< c - i s P
    phase,      ///< c - i s where the qubit has `value`, and 1 elsewhere
    letter,     ///< P. With a bond, these three are 1 where its bit is 0
    projector,  ///< on `value` where the bond's bit is 1, and on the other where it is 0
    split,      ///< c where the bond's bit is 0, and -i s P where it is 1
  };
  static constexpr int kNone = -1;

  Form form = Form::rotation;
  char letter = 'I';
  bool value = true;
  int angle = kNone;
  int bond = kNone;
};

struct TensorNetwork {
  std::vector<std::vector<Factor>> factors;  ///< of each qubit, in time order
  std::vector<std::array<int, 2>> bonds;
  std::vector<AffineExpr> angles;
};

/// For gates on one and two qubits of the circuit. It drops the global phase.
TensorNetwork network_of(const Circuit& circuit, std::span<const Operation> operations);

/// The qubits in a line, and how many bonds cross the cut before each, and the one after the last.
struct Line {
  std::vector<int> qubits;
  std::vector<int> place_of;
  std::vector<int> cuts;
};

/// The qubits' own order, unless a breadth-first one has narrower cuts.
Line find_line(const TensorNetwork& network);

}  // namespace qnag::chain
