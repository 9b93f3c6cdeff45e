#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "qnag/simulate/options.h"

namespace qnag {

struct SampleOptions {
  std::uint64_t shots = 1024;
  std::uint64_t seed = 0;
  SimulatorOptions simulator;
};

struct Samples {
  std::string_view method;

  /// Keyed as Qiskit keys them: the last register first, a space between registers, and bit 0 rightmost.
  std::map<std::string, std::uint64_t> counts;
};

/// The one door to counts, for a circuit of any width. One that measures into no bit has all its qubits
/// measured.
Samples sample_counts(const Circuit& circuit, std::span<const double> inputs, const SampleOptions& options);

/// Whether a method can sample all its qubits, within the memory that there is.
bool can_sample(const Circuit& circuit, const SampleOptions& options);

}  // namespace qnag
