#pragma once

// Operations on many qubits that are run whole, since they would take very many gates.

#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "qnag/circuit/observable.h"

namespace qnag {

using Amplitude = std::complex<double>;
using Amplitudes = std::vector<Amplitude>;
using Controls = std::vector<ControlQubit>;

struct Transform {
  enum class Kind : std::uint8_t {
    load,       ///< a state for qubits that nothing has touched
    matrix,     ///< a dense matrix, row by row
    evolution,  ///< exp(-i t H)
  };
  Kind kind = Kind::load;
  std::vector<int> qubits;  ///< bit i of an index, and qubit i of the generator, is qubits[i]

  /// Of an evolution, its time, or a time for each term. Of a load with no entries, real amplitudes, which
  /// are normalized.
  std::vector<Expr> angles;
  std::shared_ptr<const Amplitudes> entries;
  std::shared_ptr<const Observable> generator;

  /// If not negative, the entries are those of this array, which comes with each call. It is used as it is,
  /// normalized and unitary or not, and has a gradient.
  int array = -1;

  [[nodiscard]] std::string_view name() const { return kNames[static_cast<int>(kind)]; }
  [[nodiscard]] std::size_t entry_count() const {
    return bit(static_cast<int>(qubits.size()) * (kind == Kind::matrix ? 2 : 1));
  }

  static constexpr std::array<std::string_view, 3> kNames = {"load", "unitary", "evolve"};
};

/// Checks it, and appends it as it is.
void append_transform(Circuit& circuit, Transform transform, const Controls& controls = {});

bool has_transforms(const Circuit& circuit);

/// The number of entries in each array that a call must bring.
std::vector<std::size_t> array_sizes(const Circuit& circuit);

/// For each input, a bound on the frequencies that any expectation has in it. It is infinite for an input
/// that enters other than through sums and constant factors.
std::vector<double> input_frequencies(const Circuit& circuit);

/// Throws unless the qubits are the circuit's and all differ, the controls too.
void require_distinct_qubits(const Circuit& circuit, std::string_view what, std::vector<int> qubits,
                             const Controls& controls = {});

/// Throws unless its length is 1, to the rounding of single precision.
void require_normalized(std::span<const Amplitude> state, std::string_view what);

}  // namespace qnag
