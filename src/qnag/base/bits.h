#pragma once

#include <cstdint>

namespace qnag {

/// A set of small numbers, such as the qubits of one state: number q is bit q.
using Mask = std::uint64_t;

constexpr Mask bit(int position) { return Mask{1} << static_cast<unsigned>(position); }
constexpr bool parity(Mask mask) { return __builtin_parityll(mask) != 0; }

}  // namespace qnag
