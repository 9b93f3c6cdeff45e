#pragma once

#include <memory>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/expr/tape.h"
#include "qnag/methods/method.h"
#include "qnag/simulate/options.h"

namespace qnag {

/// The Fubini-Study metric of a circuit: Re <d_i psi| (1 - |psi><psi|) |d_j psi>. Each tangent d_i psi is a
/// sum of states with one angle shifted, which a method makes.
class Metric {
 public:
  /// It needs a pure state. If the options' method or device has no tangents, another on the CPU makes them.
  Metric(Circuit circuit, const SimulatorOptions& simulator);
  Metric(const Metric&) = delete;

  /// Row by row.
  Vector at(std::span<const double> inputs);

 private:
  /// The shifted states that add up to each tangent. Psi itself counts as tangent number `inputs_`.
  std::vector<ShiftedState> shifts_at(std::span<const double> inputs, Vector& angles);
  void add_i_psi();
  [[nodiscard]] double* tangent(std::size_t number) const {
    return tangents_.as<double>() + number * stride_;
  }

  std::size_t inputs_;
  Program program_;
  std::vector<AffineExpr>
      angles_;  // the program's, with a term's node counting the inputs and then `nonlinear_`
  std::unique_ptr<ExprFunction> nonlinear_;                       // of the inputs
  std::vector<std::unique_ptr<TangentSpace::AddStates>> adders_;  // one for each thread
  std::size_t stride_ = 0;                                        // of a tangent, in doubles
  std::size_t count_ = 0;                                         // with psi, i psi and padding
  Buffer tangents_;
};

}  // namespace qnag
