#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "qnag/methods/sampler.h"
#include "qnag/methods/task.h"

namespace qnag {

struct Estimate {
  Vector values;
  Vector errors;  ///< standard errors; NaN where a basis had fewer than two shots
};

/// Terms that agree qubit by qubit are measured together, and a circuit's shots are shared among these groups
/// without bias.
class ShotSharing {
 public:
  struct Allotment {
    std::uint64_t shots = 0;
    double expected = 0;  ///< on average, where the number is rounded at random
  };
  struct Allocation {
    std::vector<Allotment> first;  ///< by group
    std::uint64_t later = 0;       ///< a second round, shared by the deviations that the first shows
  };

  /// It must be called once, and gives what a sampler needs.
  std::vector<Basis> form_groups(std::span<const Observable> readouts, int qubits);
  [[nodiscard]] std::size_t groups() const { return groups_.size(); }

  [[nodiscard]] Allocation share(std::uint64_t shots, Random& random) const;
  [[nodiscard]] Allocation each_group(std::uint64_t shots) const {
    return {{groups(), {shots, static_cast<double>(shots)}}};
  }

  /// Values, and variances in place of errors: of each readout, or with cotangents, of their one weighted
  /// sum.
  Estimate measure(TermSampler& sampler, std::span<const double> cotangents, const Allocation& allocation,
                   Random& random) const;

 private:
  [[nodiscard]] std::vector<Allotment> allot(std::uint64_t shots, const Vector& weights,
                                             Random& random) const;

  /// `deviations` gets that of one shot of each group.
  Estimate measure_once(TermSampler& sampler, std::span<const double> cotangents,
                        std::span<const Allotment> allotments, Random& random, Vector& deviations) const;

  Vector constants_;                            // the identity's weight in each readout
  std::vector<std::vector<TermShare>> groups_;  // an output is a readout
  Vector weights_;                              // of the groups
};

}  // namespace qnag
