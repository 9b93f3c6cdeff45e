#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "qnag/methods/method.h"
#include "qnag/simulate/options.h"
#include "qnag/simulate/outcome_table.h"

namespace qnag {

struct SampleOptions {
  std::uint64_t shots = 1024;
  std::uint64_t seed = 0;
  SimulatorOptions simulator;
};

struct Counts {
  std::string_view method;
  OutcomeTable outcomes;
};

/// The one door to counts, for a circuit of any width. One that measures into no bit has all its qubits
/// measured.
Counts sample_counts(const Circuit& circuit, std::span<const double> inputs, const SampleOptions& options);

/// The method that would draw those counts, and its cost.
Choice choose_for_counts(const Circuit& circuit, std::span<const double> inputs,
                         const SampleOptions& options);

/// Counts as an extra beside a job: by any method if the options' cannot, and nothing if none is quick.
std::optional<Counts> try_sample_counts(const Circuit& circuit, std::span<const double> inputs,
                                        const SampleOptions& options);

}  // namespace qnag
