#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "qnag/circuit/decompose.h"
#include "qnag/circuit/noise.h"
#include "qnag/expr/tape.h"
#include "qnag/methods/method.h"

namespace qnag {

struct Estimate {
  Vector values;
  Vector errors;  ///< standard errors; NaN where a basis had fewer than two shots
};

/// Readouts and gradients as a device gives them: from shots, under noise, or both. Terms that agree qubit
/// by qubit are measured together, and a circuit's shots are shared among these groups by their weight.
/// No shots means infinitely many.
class Estimator {
 public:
  Estimator(const CircuitTask& task, const Program& program)
      : Estimator(separate_angles(task.circuit), task, program) {}

  Estimate readouts(std::span<const double> inputs, std::uint64_t shots, Random& random);

  /// The values when each group gets all these shots, as PennyLane counts them.
  Vector readouts_by_group(std::span<const double> inputs, std::uint64_t shots, Random& random);

  /// The gradient of the sum of cotangent * readout, by the shift rule. Each rotation that depends on an
  /// input is shifted by itself, so shared parameters, controlled gates and nonlinear angles are all exact.

  Estimate gradient(std::span<const double> inputs, std::span<const double> cotangents, std::uint64_t shots,
                    Random& random, bool with_errors = false);

  [[nodiscard]] std::uint64_t circuits_for_gradient() const { return 2 * shifted_; }
  [[nodiscard]] std::size_t groups() const { return groups_.size(); }

 private:
  struct Group {
    std::vector<TermShare> terms;  // an output is a readout
    double share = 0;              // of the shots
  };
  struct Allotment {
    std::uint64_t shots = 0;
    double expected = 0;  // 0 stands for infinitely many
  };

  Estimator(SeparateAngles separate, const CircuitTask& task, const Program& program);
  std::vector<TermGroup> form_groups(std::span<const Observable> readouts, int qubits);
  std::vector<Allotment> share_shots(std::uint64_t shots, Random& random) const;

  Vector angles_at(std::span<const double> inputs);

  /// Values and variances: of each readout, or with cotangents, of their one weighted sum.
  Estimate measure(Meter& meter, std::span<const double> cotangents, std::span<const Allotment> allotments,
                   Random& random) const;
  Estimate shift_each_angle(const Vector& angles, std::span<const double> cotangents, std::uint64_t shots,
                            Random& random);

  ExprFunction angles_;
  std::size_t shifted_;

  Vector constants_;  // the identity's weight in each readout
  std::vector<Group> groups_;
  std::vector<std::unique_ptr<Meter>> meters_;  // one for each thread
};

}  // namespace qnag
