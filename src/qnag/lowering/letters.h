#pragma once

// The Pauli letters that a gate has on each qubit. Gates commute if their letters do on every qubit.

#include <cstdint>
#include <span>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag {

using Letters = std::uint8_t;
constexpr Letters kLetterX = 1;
constexpr Letters kLetterY = 2;
constexpr Letters kLetterZ = 4;
constexpr Letters kAllLetters = kLetterX | kLetterY | kLetterZ;

/// Of a Pauli letter, or of a letter of a gate step's pattern.
inline Letters letters_of(char letter) {
  if (letter == 'I') return 0;
  return letter == 'X' || letter == 'N' ? kLetterX : letter == 'Y' ? kLetterY : kLetterZ;
}

inline bool commute(Letters a, Letters b) { return a == 0 || b == 0 || (a == b && !has_several_bits(a)); }

/// With the letters that they make together: a rotation about Y turns X into Z.
inline Letters with_products(Letters letters) { return has_several_bits(letters) ? kAllLetters : letters; }

struct QubitUse {
  int qubit = 0;
  Letters letters = 0;
};

/// Replaces `uses` by the operation's targets, and then its controls.
void list_uses(const Operation& operation, std::vector<QubitUse>& uses);

/// A phase between two equal CX gates is diagonal as a whole, and it is how most tools export RZZ.
bool ends_in_spelled_rzz(std::span<const Operation> operations);

/// For those three gates, up to a global phase.
inline Operation as_one_rzz(std::span<const Operation> gates) {
  return {find_gate("rzz"), gates[0].qubits, gates[1].angles, gates[1].inverse};
}

}  // namespace qnag
