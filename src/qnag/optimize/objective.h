#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "qnag/base/error.h"
#include "qnag/base/vectors.h"

namespace qnag {

/// Which noisy estimate to make. The same `number` gives the same noise; different numbers, independent
/// noise.
struct Draw {
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
  std::size_t rows = 0;     ///< the minibatch; 0 takes every row
  std::uint64_t shots = 0;  ///< for each circuit; 0 is exact
};

/// How fast an objective varies with one parameter.
struct Variation {
  double frequency =
      0;  ///< typical; 0 if the objective ignores the parameter, and NaN if it must be measured
  bool is_sinusoid = false;  ///< of just that frequency
};

/// The objective is to be estimated with each parameter in turn at these two values.
struct Brackets {
  Vector low;
  Vector high;
};

/// A function to minimize. Where `gradient` is empty, only the value is wanted.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual double evaluate(std::span<const double> point, std::span<double> gradient) = 0;

  /// An unbiased estimate of `evaluate`.
  virtual double sample(std::span<const double> /*point*/, std::span<double> /*gradient*/,
                        const Draw& /*draw*/) {
    reject("this objective is exact: it has neither minibatches nor shots");
  }

  /// Of each parameter, if shifting whole parameters is the best way to train on samples. Otherwise nothing.
  [[nodiscard]] virtual std::vector<Variation> variations() const { return {}; }

  /// Returns an estimate at the point, and sets each parameter's rise from its low end to its high one.
  virtual double sample_rises(std::span<const double> point, const Brackets& brackets,
                              std::span<double> rises, const Draw& draw) {
    Vector moved(point.begin(), point.end());
    const auto at = [&](std::size_t i, double value) {
      moved[i] = value;
      return sample(moved, {}, draw);
    };
    for (std::size_t i = 0; i < rises.size(); moved[i] = point[i], ++i) {
      const double high = brackets.high[i] > brackets.low[i] ? at(i, brackets.high[i]) : 0;
      rises[i] = brackets.high[i] > brackets.low[i] ? high - at(i, brackets.low[i]) : 0;
    }
    return sample(point, {}, draw);
  }

  /// A guess at the Hessian near `point`, row by row, or only its diagonal. It is positive definite, or else
  /// empty.
  [[nodiscard]] virtual Vector known_curvature(std::span<const double> /*point*/) const { return {}; }

  /// A nominal cost of a value and its gradient, which is the same on every method and machine, or 0.
  [[nodiscard]] virtual double cycles() const { return 0; }

  /// The standard error of the last sample's value, or NaN.
  [[nodiscard]] virtual double sample_error() const { return NAN; }

  /// The shots that `sample` takes.
  [[nodiscard]] virtual std::uint64_t shots_taken(const Draw& /*draw*/, bool /*with_gradient*/) { return 0; }

  /// False where only `sample` exists, as on hardware.
  [[nodiscard]] virtual bool has_exact_value() const { return true; }

  /// The Fubini-Study metric at `point`, row by row.
  virtual Vector metric(std::span<const double> /*point*/) {
    reject(
        "natural-nag needs the metric of one noiseless circuit, so it works with minimize and maxcut only");
  }

  /// Switches to or from the easier form that a run's warm-up steps minimize, if there is one.
  virtual void set_warm_up(bool /*on*/) {}

  /// The relative rounding error of a value.
  [[nodiscard]] virtual double resolution() const { return std::numeric_limits<double>::epsilon(); }
};

struct Evaluation {
  const Vector* point = nullptr;
  double value = 0;
  Vector gradient;
};

/// An exact objective at several points at once.
class BatchObjective {
 public:
  static constexpr std::size_t kMaxPoints = 8;

  virtual ~BatchObjective() = default;
  virtual void evaluate(std::span<Evaluation* const> evaluations) = 0;
};

/// Any function as an objective.
class FunctionObjective : public Objective {
 public:
  using Function = std::function<double(std::span<const double> point, std::span<double> gradient)>;
  explicit FunctionObjective(Function function) : function_(std::move(function)) {}
  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    return function_(point, gradient);
  }

 private:
  Function function_;
};

}  // namespace qnag
