#pragma once

// A circuit as rotations that each turn one pattern of bits into another, if it can be written so. Strings of
// bits are as the frame stores them, so the start is all zeros.

#include <optional>
#include <vector>

#include "qnag/circuit/circuit.h"
#include "qnag/pauli/frame.h"

namespace qnag::subspace {

constexpr int kMaxQubits = 10'000;  ///< the frame takes the square of this in bits

/// Which strings a move pairs: each s that has `value` wherever `care` says, with s ^ flip.
struct Pattern {
  WideMask flip;
  WideMask care;  ///< it holds the flip
  WideMask value;
  WideMask signs;  ///< the angle is negated where s and this is odd

  [[nodiscard]] Pattern within(const WideMask& qubits) const {
    return {flip & qubits, care & qubits, value & qubits, signs & qubits};
  }
  auto operator<=>(const Pattern&) const = default;
};

/// On each pair, (u, v) <- (c u - s conj(w) v, c v + s w u), with the cosine and sine of half the angle. So
/// it is RY where the direction w is 1, and RX where it is -i. With no flip, it is exp(-i angle Z^signs / 2).
struct Move {
  Pattern pattern;
  std::complex<double> direction = 1;
  AffineExpr angle;

  [[nodiscard]] bool is_phase() const { return pattern.flip.empty(); }
};

/// Qubits among which the number of ones never changes.
struct ConservedSet {
  std::vector<int> qubits;
  int ones = 0;

  [[nodiscard]] double strings() const;
  bool operator==(const ConservedSet&) const = default;
};

struct ConservingCircuit {
  std::vector<Move> moves;                    ///< phases that can act together are neighbours
  std::optional<std::complex<double>> phase;  ///< the global one that the moves leave out, if it is known
  WideFrame frame;
  std::vector<int> stored_as;      ///< for each true qubit, the stored one that it is
  WideMask occupied;               ///< the stored qubits whose 0 stands for a true 1
  std::vector<ConservedSet> sets;  ///< of the stored qubits that move
};

/// For a static circuit of gates with no noise. Nothing if it conserves no count.
std::optional<ConservingCircuit> find_moves(const Circuit& circuit, bool keeps_phase = false);

/// As fine a division as can be found, if every move keeps the total.
std::optional<std::vector<ConservedSet>> find_sets(const std::vector<Move>& moves, const WideMask& occupied,
                                                   int qubits);

}  // namespace qnag::subspace
