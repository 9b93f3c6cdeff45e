#pragma once

#include <bit>
#include <cstdint>

namespace qnag {

/// A set of small numbers, such as the qubits of one state: number q is bit q.
using Mask = std::uint64_t;

/// As many as a mask can hold: the limit for one simulated state, and for one gate with its controls.
constexpr int kMaxPackedQubits = 62;

constexpr Mask bit(int position) { return Mask{1} << static_cast<unsigned>(position); }
constexpr Mask low_bits(int count) { return bit(count) - 1; }
constexpr bool parity(Mask mask) { return __builtin_parityll(mask) != 0; }

/// Where a processor may lack the instruction, `std::popcount` is a call into the compiler's library. This
/// sum by pairs, nibbles and bytes stays inline.
constexpr int count_bits(Mask mask) {
  mask -= mask >> 1U & 0x5555555555555555U;
  mask = (mask & 0x3333333333333333U) + (mask >> 2U & 0x3333333333333333U);
  return static_cast<int>(((mask + (mask >> 4U)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56U);
}
constexpr bool has_several_bits(Mask mask) { return (mask & (mask - 1)) != 0; }

constexpr int common_count(Mask a, Mask b) { return count_bits(a & b); }
constexpr bool common_parity(Mask a, Mask b) { return parity(a & b); }

/// In ascending order.
template <class Visit>
void for_each_bit(Mask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace qnag
