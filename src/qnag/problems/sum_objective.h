#pragma once

#include <memory>
#include <vector>

#include "qnag/problems/sum_problem.h"

namespace qnag {

/// A sum as a function of its parameters. The problem must outlive it.
///
/// A draw's shots are those of the term that takes most, and the other terms' are in proportion to them.
/// Parts are sampled independently, so their variances add. A part with no shots is always exact.
class SumObjective : public Objective {
 public:
  explicit SumObjective(const SumProblem& problem, Team& team = solo_team());
  ~SumObjective() override;

  struct Rows {
    Vector values;
    Vector gradients;  ///< row by row, or empty if they are not wanted
    Vector variances;  ///< of the values
  };

  /// At a number of points, which come row by row. It is exact if the draw has no shots.
  Rows at(std::size_t rows, std::span<const double> points, bool with_gradient, const Draw& draw = {});

  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    return sample(point, gradient, {});
  }
  double sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) override;
  [[nodiscard]] std::uint64_t shots_taken(const Draw& draw, bool with_gradient) override;
  [[nodiscard]] bool has_exact_value() const override { return problem_.has_exact_value(); }
  [[nodiscard]] double sample_error() const override { return sample_error_; }
  [[nodiscard]] std::vector<Variation> variations() const override;
  double sample_rises(std::span<const double> point, const Brackets& brackets, std::span<double> rises,
                      const Draw& draw) override;
  Vector metric(std::span<const double> point) override;
  [[nodiscard]] double resolution() const override;

 private:
  class ExactPart;
  struct ForMetric;

  [[nodiscard]] Draw draw_for(std::size_t part, std::size_t row, const Draw& draw) const;
  Rows sample_part(std::size_t part, std::size_t rows, std::span<const double> inputs, bool with_gradient,
                   const Draw& draw);

  const SumProblem& problem_;
  std::vector<std::unique_ptr<ExactPart>> exact_;  // each part is in one of these two, and null in the other
  std::vector<std::unique_ptr<Energy>> sampled_;
  std::unique_ptr<ForMetric> for_metric_;
  mutable std::optional<std::vector<Variation>> variations_;
  double sample_error_ = NAN;
};

}  // namespace qnag
