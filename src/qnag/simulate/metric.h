#pragma once

#include <memory>
#include <span>
#include <vector>

#include "qnag/expr/tape.h"
#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/simulate/options.h"

namespace qnag {

/// The Fubini-Study metric of a circuit: Re <d_i psi| (1 - |psi><psi|) |d_j psi>. Each tangent d_i psi is a
/// sum of states with one angle shifted, and those are the rows of a batch.
class Metric {
 public:
  /// It needs all of the state but for idle qubits, and no noise on gates.
  Metric(Circuit circuit, const SimulatorOptions& simulator);
  Metric(const Metric&) = delete;

  /// Row by row.
  Vector at(std::span<const double> inputs);

 private:
  /// A state, and what it adds to a tangent. The one after the last tangent is psi itself.
  struct Shift {
    std::size_t tangent = 0;
    std::size_t angle = 0;
    double by = 0;
    double weight = 0;
  };

  std::vector<Shift> shifts_at(std::span<const double> inputs, Vector& angles);
  void add_states(std::span<const Shift> shifts, const Vector& angles, Evaluator& evaluator);
  void add_i_psi();
  [[nodiscard]] double* tangent(std::size_t number) const {
    return tangents_.as<double>() + number * stride_;
  }

  std::size_t inputs_;
  std::vector<AffineExpr> angles_;  // of the rotations that are not constant; a term's node counts the inputs
                                    // and then `nonlinear_`
  std::vector<bool> is_controlled_;
  std::unique_ptr<ExprFunction> nonlinear_;  // of the inputs
  CompiledCircuit compiled_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;  // one for each thread
  std::size_t length_ = 0;                              // these two are of a tangent, in doubles
  std::size_t stride_ = 0;
  std::size_t count_ = 0;  // with psi, i psi and padding
  Buffer tangents_;
};

}  // namespace qnag
