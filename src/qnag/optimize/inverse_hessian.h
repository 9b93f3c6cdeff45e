#pragma once

#include <vector>

#include "qnag/optimize/state.h"

namespace qnag {

/// What a quasi-Newton rule knows of the inverse Hessian H: a whole matrix, or else the last steps s and the
/// changes of gradient y along them.
class InverseHessian {
 public:
  explicit InverseHessian(std::size_t most_steps) : most_steps_(most_steps) {}

  /// Forgets all, so that the next step follows the gradient for this length.
  void reset(const Vector& gradient, double step_length, bool is_dense);

  /// After `reset`: starts from a positive definite Hessian, or from its diagonal.
  void seed(const Vector& hessian, std::size_t size);

  /// `step_curvature` is s' H^-1 s, as nearly as the rule knows it.
  void learn(Vector step, Vector change, double step_curvature);

  /// -H gradient
  [[nodiscard]] Vector descent(const Vector& gradient) const;

  [[nodiscard]] bool empty() const { return steps_.empty() && matrix_.empty() && diagonal_.empty(); }
  void visit(FieldVisitor& field);

 private:
  void update_matrix(const Vector& step, const Vector& change, double step_curvature);

  std::size_t most_steps_;
  std::int64_t is_dense_ = 0;
  double scale_ = 0;  // H is this, until there is more to know
  Vector matrix_;
  Vector diagonal_;  // in place of the scale
  std::vector<Vector> steps_;
  std::vector<Vector> changes_;
  Vector products_;
};

}  // namespace qnag
