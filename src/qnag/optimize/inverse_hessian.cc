#include "qnag/optimize/inverse_hessian.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/optimize/kernels.h"

namespace qnag {
namespace {

Eigen::Map<Eigen::MatrixXd> as_matrix(Vector& entries, std::size_t size) {
  return {entries.data(), static_cast<Eigen::Index>(size), static_cast<Eigen::Index>(size)};
}

}  // namespace

void InverseHessian::reset(const Vector& gradient, double step_length, bool is_dense) {
  *this = InverseHessian(most_steps_);
  is_dense_ = is_dense ? 1 : 0;
  scale_ = step_length / norm(gradient);
}

void InverseHessian::seed(const Vector& hessian, std::size_t size) {
  if (is_dense_ != 0 && hessian.size() == size * size) {
    matrix_ = hessian;
    auto matrix = as_matrix(matrix_, size);
    matrix = matrix.llt().solve(Eigen::MatrixXd::Identity(matrix.rows(), matrix.cols())).eval();
    return;
  }
  is_dense_ = 0;
  for (std::size_t i = 0; i < size; ++i)
    diagonal_.push_back(1 / hessian[hessian.size() == size ? i : i * (size + 1)]);
}

void InverseHessian::learn(Vector step, Vector change, double step_curvature) {
  const double product = dot(step, change);
  const double change_norm = norm(change);
  if (!(product > 1e-10 * norm(step) * change_norm)) {  // flat or concave: be bolder
    scale_ *= 2;
    matrix_ = scaled(std::move(matrix_), 2);
    return;
  }
  scale_ = product / change_norm / change_norm;
  if (is_dense_ != 0) return update_matrix(step, change, step_curvature);
  if (steps_.size() == most_steps_) {
    steps_.erase(steps_.begin());
    changes_.erase(changes_.begin());
    products_.erase(products_.begin());
  }
  steps_.push_back(std::move(step));
  changes_.push_back(std::move(change));
  products_.push_back(product);
}

// BFGS corrects an H that is too large far more quickly than one that is too small. So all of H grows by
// gamma when a step has shown it to be small.
void InverseHessian::update_matrix(const Vector& step, const Vector& change, double step_curvature) {
  const std::size_t size = step.size();
  const bool is_first = matrix_.empty();
  if (is_first) {
    matrix_.resize(size * size);
    as_matrix(matrix_, size).diagonal().setConstant(scale_);
  }
  const Vector expected = symmetric_product(matrix_, change);
  const double product = dot(step, change);
  const double change_curvature = dot(change, expected);
  const double gamma = is_first ? 1 : std::max(1.0, std::pow(step_curvature / change_curvature, 0.25));
  const Vector u = plus_scaled(scaled(step, (1 + gamma * change_curvature / product) / 2 / product),
                               -gamma / product, expected);
  add_rank_two(matrix_, gamma, u, step);
}

// From the last steps, this is the two-loop recursion.
Vector InverseHessian::descent(const Vector& gradient) const {
  Vector direction = scaled(gradient, -1);
  if (!matrix_.empty()) return symmetric_product(matrix_, direction);
  Vector shares(steps_.size());
  for (std::size_t i = steps_.size(); i-- > 0;) {
    shares[i] = dot(steps_[i], direction) / products_[i];
    add_scaled(direction, -shares[i], changes_[i]);
  }
  for (std::size_t i = 0; i < direction.size(); ++i)
    direction[i] *= diagonal_.empty() ? scale_ : diagonal_[i];
  for (std::size_t i = 0; i < steps_.size(); ++i)
    add_scaled(direction, shares[i] - dot(changes_[i], direction) / products_[i], steps_[i]);
  return direction;
}

void InverseHessian::visit(FieldVisitor& field) {
  field("memory_steps", steps_);
  field("memory_changes", changes_);
  field("memory_products", products_);
  field("memory_scale", scale_);
  if (!field.has("is_dense")) return;
  field("is_dense", is_dense_);
  field("inverse_hessian", matrix_);
  field("inverse_diagonal", diagonal_);
}

}  // namespace qnag
