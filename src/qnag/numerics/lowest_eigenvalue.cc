#include "qnag/numerics/lowest_eigenvalue.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/random.h"
#include "qnag/base/threads.h"
#include "qnag/base/vectors.h"

namespace qnag {
namespace {

constexpr Eigen::Index kMaxVectors = 10;

// It has some of every state, whatever its symmetry, but most of those that are low on the diagonal.
Eigen::VectorXd start_for(const Eigen::VectorXd& diagonal) {
  const double lowest = diagonal.minCoeff();
  const double width = (diagonal.mean() - lowest) / 100 + 1e-100;
  Random random(0, Purpose::probe);
  Eigen::VectorXd start(diagonal.size());
  for (Eigen::Index i = 0; i < start.size(); ++i)
    start[i] = random.uniform(0.2, 1) * (random.below(2) == 0 ? 1 : -1) /
               std::pow(1 + (diagonal[i] - lowest) / width, 2);
  return start;
}

// Adds up `sum(first, count)` over parts of a vector. The parts depend on its size alone.
double sum_in_parts(std::size_t size, const std::function<double(std::size_t, std::size_t)>& sum) {
  constexpr std::size_t kPart = 1 << 13;  // so that a part stays in the cache while it is worked on
  Vector sums((size + kPart - 1) / kPart);
  parallel_for_if(sums.size() >= 8, sums.size(), [&](std::size_t part, int) {
    sums[part] = sum(part * kPart, std::min(kPart, size - part * kPart));
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

// Each step adds the residual, divided by the diagonal's distance from the estimate, to a
// small basis, and takes the lowest state within that.
std::optional<Eigenpair> davidson_eigenpair(const Multiply& multiply, std::span<const double> diagonal,
                                            int most_products, double tolerance) {
  const auto size = static_cast<Eigen::Index>(diagonal.size());
  // Without the shift, a large constant would cost digits and loosen the tolerance.
  const double shift = std::ranges::min(diagonal);
  const Eigen::VectorXd heights = Eigen::Map<const Eigen::VectorXd>(diagonal.data(), size).array() - shift;
  Eigen::MatrixXd basis(size, kMaxVectors);
  Eigen::MatrixXd applied(size, kMaxVectors);
  Eigen::MatrixXd within(kMaxVectors, kMaxVectors);
  Eigen::VectorXd direction = start_for(heights);
  Eigen::VectorXd previous;  // the last estimate, in the basis
  double scale = 0;
  for (Eigen::Index count = 0; most_products-- > 0;) {
    abandon_if_overdue();
    for (int pass = 0; pass < 2; ++pass)
      direction -= basis.leftCols(count) * (basis.leftCols(count).transpose() * direction);
    basis.col(count) = direction.normalized();
    multiply({basis.col(count).data(), diagonal.size()}, {applied.col(count).data(), diagonal.size()});
    applied.col(count) -= shift * basis.col(count);
    scale = std::max(scale, applied.col(count).norm());
    ++count;
    within.row(count - 1).head(count) = applied.col(count - 1).transpose() * basis.leftCols(count);

    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(within.topLeftCorner(count, count));
    const double value = solver.eigenvalues()[0];
    Eigen::VectorXd lowest = solver.eigenvectors().col(0);
    direction = applied.leftCols(count) * lowest - basis.leftCols(count) * (value * lowest);
    const double residual = direction.norm();  // the value's error is its square, over the gap
    if (residual <= tolerance * scale + 1e-14 * std::abs(shift) || count == size) {
      direction = basis.leftCols(count) * lowest;
      return Eigenpair{shift + value, {direction.begin(), direction.end()}};
    }
    direction.array() /= (heights.array() - value).max(residual);

    if (count == kMaxVectors) {  // begin again from the lowest few, and the estimate before
      constexpr Eigen::Index kKept = 3;
      Eigen::MatrixXd kept = solver.eigenvectors().leftCols(kKept);
      previous.conservativeResize(count);
      previous[count - 1] = 0;
      kept.col(kKept - 1) = previous;
      kept = Eigen::HouseholderQR<Eigen::MatrixXd>(kept).householderQ() *
             Eigen::MatrixXd::Identity(count, kKept);
      basis.leftCols(kKept) = basis * kept;
      applied.leftCols(kKept) = applied * kept;
      within.topLeftCorner(kKept, kKept) =
          (kept.transpose() * within.selfadjointView<Eigen::Lower>() * kept).eval();
      lowest = (kept.transpose() * lowest).eval();
      count = kKept;
    }
    previous = lowest;
  }
  return std::nullopt;
}

std::optional<double> lanczos_eigenvalue(const Multiply& multiply, std::size_t size, double bound,
                                         int most_products) {
  Vector current(size);
  Random random(0, Purpose::probe);
  for (double& part : current) part = random.uniform(-1, 1);
  double length = norm(current);  // no pass is spent on making it 1
  double previous_length = 1;
  Vector previous(size);
  Vector next(size);
  Eigen::VectorXd diagonal(most_products);  // these two in units of the bound
  Eigen::VectorXd beside(most_products);
  double earlier = HUGE_VAL;
  for (int step = 0; step < most_products; ++step) {
    multiply(current, next);
    const auto part_of = [](Vector& whole, std::size_t first, std::size_t count) {
      return std::span(whole).subspan(first, count);
    };
    diagonal[step] = sum_in_parts(size,
                                  [&](std::size_t first, std::size_t count) {
                                    return dot(part_of(current, first, count), part_of(next, first, count));
                                  }) /
                     (bound * length * length);
    const double of_next = 1 / (bound * length);
    const double of_current = diagonal[step] / length;
    const double of_previous = step > 0 ? beside[step - 1] / previous_length : 0;
    beside[step] = std::sqrt(sum_in_parts(size, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i)
        next[i] = of_next * next[i] - of_current * current[i] - of_previous * previous[i];
      return dot(part_of(next, first, count), part_of(next, first, count));
    }));
    const bool exhausted = beside[step] < 1e-12;
    if (exhausted || step % 10 == 9) {
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
      const double lowest =
          solver.computeFromTridiagonal(diagonal.head(step + 1), beside.head(step), Eigen::EigenvaluesOnly)
              .eigenvalues()[0];
      if (exhausted || std::exchange(earlier, lowest) - lowest < 1e-13) return lowest * bound;
    }
    std::swap(previous, current);
    std::swap(current, next);
    previous_length = std::exchange(length, beside[step]);
  }
  return std::nullopt;
}

}  // namespace qnag
