#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "qnag/circuit/noise.h"
#include "qnag/engine/kernels/kernels.h"
#include "qnag/engine/sampling/draws.h"

namespace qnag {

struct SampleOptions {
  std::uint64_t shots = 1024;
  std::uint64_t seed = 0;
  Noise noise;
  Precision precision = Precision::double_;
};

/// Counts keyed as Qiskit keys them: the last register first, a space between registers, and bit 0 rightmost.
/// A circuit that measures into no bit has all its qubits measured.
std::map<std::string, std::uint64_t> sample_counts(const Circuit& circuit, std::span<const double> inputs,
                                                   const SampleOptions& options);

/// Each basis state of a static, noiseless circuit that can occur, with its probability.
void for_each_probability(const Circuit& circuit, std::span<const double> inputs, const Tally& tally);

/// All 2^qubits amplitudes. To get the global phase right too takes one more qubit and slower kernels.
std::vector<std::complex<double>> final_amplitudes(const Circuit& circuit, std::span<const double> inputs,
                                                   bool with_phase);

}  // namespace qnag
