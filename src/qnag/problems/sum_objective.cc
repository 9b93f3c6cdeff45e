#include "qnag/problems/sum_objective.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qnag/base/random.h"
#include "qnag/numerics/blocks.h"
#include "qnag/problems/circuit_hints.h"
#include "qnag/simulate/batch.h"

namespace qnag {
namespace {

std::vector<std::size_t> cheapest_first(const Vector& costs) {
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t outcome) { return costs[outcome]; });
  return order;
}

// With c the cost at which the share alpha is reached, the CVaR is c + the mean of min(cost - c, 0) / alpha.
// This returns c, and sets `slopes` to what multiplies each probability.
double linearize(const Cvar& cvar, std::span<const std::size_t> order, const double* probabilities,
                 double* slopes) {
  std::size_t last = 0;
  for (double share = probabilities[order[0]]; share < cvar.alpha && last + 1 < order.size();)
    share += probabilities[order[++last]];
  const double threshold = cvar.costs[order[last]];
  for (std::size_t i = 0; i < order.size(); ++i)
    slopes[i] = std::min(cvar.costs[i] - threshold, 0.0) / cvar.alpha;
  return threshold;
}

Vector gathered(std::size_t rows, std::span<const double> points, std::span<const std::size_t> places) {
  Vector own;
  own.reserve(rows * places.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::size_t place : places) own.push_back(points[row * (points.size() / rows) + place]);
  }
  return own;
}

void add_rows(SumObjective::Rows& total, double weight, const SumObjective::Rows& own,
              std::span<const std::size_t> places) {
  const std::size_t rows = total.values.size();
  add_scaled(total.values, weight, own.values);
  if (!own.variances.empty()) add_scaled(total.variances, weight * weight, own.variances);
  for (std::size_t row = 0; row < rows && !total.gradients.empty(); ++row) {
    double* const gradient = &total.gradients[row * (total.gradients.size() / rows)];
    for (std::size_t i = 0; i < places.size(); ++i)
      gradient[places[i]] += weight * own.gradients[row * places.size() + i];
  }
}

}  // namespace

// Near any point, the part is a constant plus the product of the simulation's values with cotangents.
class SumObjective::ExactPart {
 public:
  explicit ExactPart(const SumProblem::Part& part) : part_(part), weights_(part.readouts.size(), 1) {
    for (const ObjectiveSum::Term* term : part.output_terms) {
      const auto* const cvar = std::get_if<Cvar>(&term->readout);
      if (cvar != nullptr)
        cvars_.push_back({cvar, term->weight, weights_.size(), cheapest_first(cvar->costs)});
      weights_.insert(weights_.end(), cvar != nullptr ? cvar->costs.size() : 1, term->weight);
    }
  }

  Rows at(std::size_t rows, std::span<const double> inputs, bool with_gradient) {
    const std::size_t width = weights_.size();
    Vector cotangents;
    for (std::size_t row = 0; row < rows; ++row)
      cotangents.insert(cotangents.end(), weights_.begin(), weights_.end());
    // A CVaR's cotangents depend on its probabilities, so its gradient takes a second pass.
    const bool is_one_pass = with_gradient && cvars_.empty();
    Batch::Results results = run(rows, inputs, is_one_pass ? cotangents : std::span<const double>());
    Rows found{.values = Vector(rows)};
    for (std::size_t row = 0; row < rows; ++row) {
      const std::span<const double> values(&results.readouts[row * width], width);
      const std::span<double> slopes(&cotangents[row * width], width);
      for (const auto& [cvar, weight, first, order] : cvars_) {
        found.values[row] += weight * linearize(*cvar, order, &values[first], &slopes[first]);
        for (double& slope : slopes.subspan(first, order.size())) slope *= weight;
      }
      found.values[row] += dot(values, slopes);
    }
    if (with_gradient && !is_one_pass) results = run(rows, inputs, cotangents);
    if (with_gradient)
      found.gradients = std::move(rows > 1 ? results.input_gradients : results.parameter_gradient);
    return found;
  }

 private:
  struct PlacedCvar {
    const Cvar* cvar;
    double weight;
    std::size_t first;  // among a row's values
    std::vector<std::size_t> order;
  };

  // One point and many are planned differently, so each has a batch of its own.
  Batch::Results run(std::size_t rows, std::span<const double> inputs, std::span<const double> cotangents) {
    std::optional<Batch>& batch = rows > 1 ? many_ : one_;
    if (!batch) {
      const Usage usage{.row_inputs = rows > 1 ? part_.places.size() : 0,
                        .rows = rows > 1 ? kBlockRows : 1,
                        .with_gradient = false};
      batch.emplace(*part_.circuit, part_.readouts, part_.simulator, usage, part_.outputs);
    }
    return rows > 1 ? batch->run(rows, inputs, {}, cotangents) : batch->run(1, {}, inputs, cotangents);
  }

  const SumProblem::Part& part_;
  Vector weights_;  // of each of a row's values
  std::vector<PlacedCvar> cvars_;
  std::optional<Batch> one_;
  std::optional<Batch> many_;
};

// The metric does not depend on the observable.
struct SumObjective::ForMetric {
  ForMetric(const Circuit& circuit, const SimulatorOptions& simulator)
      : problem(circuit, Observable::z(0), simulator) {}

  EnergyProblem problem;
  Energy energy{problem};
};

SumObjective::SumObjective(const SumProblem& problem, Team& team) : problem_(problem) {
  for (const SumProblem::Part& part : problem.parts()) {
    exact_.push_back(part.sampled ? nullptr : std::make_unique<ExactPart>(part));
    sampled_.push_back(part.sampled ? std::make_unique<Energy>(*part.sampled, team) : nullptr);
  }
}

SumObjective::~SumObjective() = default;

Draw SumObjective::draw_for(std::size_t part, std::size_t row, const Draw& draw) const {
  const double scale = static_cast<double>(draw.shots) / static_cast<double>(problem_.shots());
  const double shots =
      std::max(1.0, std::round(scale * static_cast<double>(problem_.parts()[part].simulator.shots)));
  return {.seed = Random(draw.seed, Purpose::shots, part, row).bits(),
          .number = draw.number,
          .shots = static_cast<std::uint64_t>(shots)};
}

SumObjective::Rows SumObjective::sample_part(std::size_t part, std::size_t rows,
                                             std::span<const double> inputs, bool with_gradient,
                                             const Draw& draw) {
  const std::size_t size = problem_.parts()[part].places.size();
  Energy& energy = *sampled_[part];
  Rows found{Vector(rows), Vector(with_gradient ? inputs.size() : 0), Vector(rows)};
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<const double> point = inputs.subspan(row * size, size);
    const auto gradient =
        with_gradient ? std::span(found.gradients).subspan(row * size, size) : std::span<double>();
    if (draw.shots == 0) {
      found.values[row] = energy.evaluate(point, gradient);
      continue;
    }
    found.values[row] = energy.sample(point, gradient, draw_for(part, row, draw));
    found.variances[row] = energy.sample_error() * energy.sample_error();
  }
  return found;
}

SumObjective::Rows SumObjective::at(std::size_t rows, std::span<const double> points, bool with_gradient,
                                    const Draw& draw) {
  const ObjectiveSum& sum = problem_.sum();
  if (points.size() != rows * sum.parameters.size())
    reject("the sum has {} parameters, but {} points came with {} values", sum.parameters.size(), rows,
           points.size());
  if (rows == 0) return {};
  Rows total{Vector(rows, sum.constant), Vector(with_gradient ? points.size() : 0), Vector(rows)};
  for (std::size_t i = 0; i < exact_.size(); ++i) {
    const std::vector<std::size_t>& places = problem_.parts()[i].places;
    const Vector inputs = gathered(rows, points, places);
    const Rows own = exact_[i] ? exact_[i]->at(rows, inputs, with_gradient)
                               : sample_part(i, rows, inputs, with_gradient, draw);
    add_rows(total, 1, own, places);
  }
  for (std::size_t i = 0; i < sum.own_terms.size(); ++i) {
    const std::vector<std::size_t>& places = problem_.own_places()[i];
    auto [values, gradients] = sum.own_terms[i].function(rows, gathered(rows, points, places), with_gradient);
    if (values.size() != rows) reject("a term of the sum gave {} values for {} points", values.size(), rows);
    if (with_gradient && gradients.size() != rows * places.size()) {
      reject("a term of the sum has {} parameters, but its gradient has {} entries", places.size(),
             gradients.size() / rows);
    }
    add_rows(total, sum.own_terms[i].weight, {std::move(values), std::move(gradients)}, places);
  }
  return total;
}

double SumObjective::sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) {
  const Rows found = at(1, point, !gradient.empty(), draw);
  std::ranges::copy(found.gradients, gradient.begin());
  sample_error_ = std::sqrt(found.variances[0]);
  return found.values[0];
}

std::uint64_t SumObjective::shots_taken(const Draw& draw, bool with_gradient) {
  std::uint64_t shots = 0;
  for (std::size_t i = 0; i < sampled_.size() && draw.shots > 0; ++i) {
    if (sampled_[i]) shots += sampled_[i]->shots_taken(draw_for(i, 0, draw), with_gradient);
  }
  return shots;
}

// Expectations and fidelities of one circuit have the frequencies of its gates. A CVaR has others.
std::vector<Variation> SumObjective::variations() const {
  if (variations_) return *variations_;
  const Circuit* const circuit = problem_.sum().only_circuit();
  const bool has_cvar = std::ranges::any_of(problem_.sum().terms, [](const ObjectiveSum::Term& term) {
    return std::holds_alternative<Cvar>(term.readout);
  });
  return variations_.emplace(circuit != nullptr && !has_cvar ? variations_of(*circuit)
                                                             : std::vector<Variation>());
}

// It is called only if there are variations, so every part has all of the parameters, in their order.
double SumObjective::sample_rises(std::span<const double> point, const Brackets& brackets,
                                  std::span<double> rises, const Draw& draw) {
  double value = problem_.sum().constant;
  Vector total(rises.size());
  for (std::size_t i = 0; i < exact_.size(); ++i) {
    if (sampled_[i]) {
      value += sampled_[i]->sample_rises(point, brackets, rises, draw_for(i, 0, draw));
      add_scaled(total, 1, rises);
      continue;
    }
    const auto value_with = [&](std::size_t parameter, double moved_to) {
      Vector moved(point.begin(), point.end());
      moved[parameter] = moved_to;
      return exact_[i]->at(1, moved, false).values[0];
    };
    value += exact_[i]->at(1, point, false).values[0];
    for (std::size_t p = 0; p < total.size(); ++p) {
      if (brackets.high[p] > brackets.low[p])
        total[p] += value_with(p, brackets.high[p]) - value_with(p, brackets.low[p]);
    }
  }
  std::ranges::copy(total, rises.begin());
  return value;
}

Vector SumObjective::metric(std::span<const double> point) {
  if (!for_metric_) {
    const Circuit* const circuit = problem_.sum().only_circuit();
    if (circuit == nullptr) {
      reject(
          "natural-nag needs the metric of one circuit, but the terms of this sum do not all have the same; "
          "choose another optimizer");
    }
    // If any term has noise, its options decide, since a noisy state has no such metric.
    const auto noisiest = std::ranges::max_element(
        problem_.parts(), {}, [](const SumProblem::Part& part) { return part.simulator.noise.any(); });
    for_metric_ = std::make_unique<ForMetric>(*circuit, noisiest->simulator);
  }
  return for_metric_->energy.metric(point);
}

double SumObjective::resolution() const {
  double coarsest = Objective::resolution();
  for (const SumProblem::Part& part : problem_.parts())
    coarsest = std::max(coarsest, part.simulator.resolution());
  return coarsest;
}

}  // namespace qnag
