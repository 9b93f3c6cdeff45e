#include "qnag/problems/energy.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "qnag/problems/circuit_hints.h"
#include "qnag/simulate/metric.h"
#include "qnag/simulate/simulation.h"

namespace qnag {

namespace {

class EnergyBatch final : public BatchObjective {
 public:
  explicit EnergyBatch(std::shared_ptr<const Simulation> simulation)
      : simulation_(std::move(simulation)), evaluator_(simulation_->evaluator()) {}

  void evaluate(std::span<Evaluation* const> rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      double* input = evaluator_->inputs() + row;
      for (const double value : *rows[row]->point) *std::exchange(input, input + kBlockRows) = value;
    }
    evaluator_->differentiate(rows.size(), [&](std::size_t first, std::size_t count) {
      std::fill_n(evaluator_->cotangents() + first, count, 1);
    });
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row]->value = evaluator_->readouts()[row];
      const double* slope = evaluator_->input_gradients() + row;
      for (double& entry : rows[row]->gradient) entry = *std::exchange(slope, slope + kBlockRows);
    }
  }

 private:
  std::shared_ptr<const Simulation> simulation_;
  std::unique_ptr<BlockEvaluator> evaluator_;
};

}  // namespace

struct EnergyProblem::Hint {
  std::once_flag once;
  Vector curvature;
};

EnergyProblem::EnergyProblem(Circuit from_circuit, Observable from_observable, SimulatorOptions on,
                             bool with_gradient)
    : circuit(std::move(from_circuit)),
      observable(std::move(from_observable)),
      simulator(std::move(on)),
      simulation(std::make_shared<const Simulation>(circuit, std::span(&observable, 1), simulator,
                                                    Usage{.with_gradient = with_gradient})),
      hint_(std::make_shared<Hint>()) {
  static_cast<void>(simulation->cost());  // compiles it
}

const Vector& EnergyProblem::curvature_at_zeros() const {
  std::call_once(hint_->once, [&] { hint_->curvature = reference_curvature(circuit, observable); });
  return hint_->curvature;
}

bool EnergyProblem::has_exact_value() const { return simulation->has_exact_value(); }

Energy::Energy(const EnergyProblem& problem, Team& team) : problem_(problem), team_(team) {}
Energy::~Energy() = default;

Estimator& Energy::estimator() {
  if (!estimator_) estimator_ = std::make_unique<Estimator>(problem_.simulation->estimator());
  return *estimator_;
}

double Energy::evaluate(std::span<const double> point, std::span<double> gradient) {
  if (!exact_) {
    exact_ = problem_.simulation->evaluator();
    exact_->share_with(team_);
  }
  return evaluate_point(*exact_, point, gradient);
}

double Energy::sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) {
  Random random(draw.seed, Purpose::shots, draw.number);
  const Estimate estimate = estimator().readouts(point, draw.shots, random);
  sample_error_ = estimate.errors[0];
  if (!gradient.empty())
    std::ranges::copy(estimator().gradient(point, Vector{1}, draw.shots, random).values, gradient.begin());
  return estimate.values[0];
}

std::vector<Variation> Energy::variations() const {
  if (!variations_) variations_ = variations_of(problem_.circuit);
  return *variations_;
}

double Energy::sample_rises(std::span<const double> point, const Brackets& brackets, std::span<double> rises,
                            const Draw& draw) {
  Random random(draw.seed, Purpose::shots, draw.number);
  std::ranges::copy(estimator().rises(point, brackets.low, brackets.high, draw.shots, random), rises.begin());
  return estimator().readouts(point, draw.shots, random).values[0];
}

Vector Energy::known_curvature(std::span<const double> point) const {
  return norm(point) == 0 ? problem_.curvature_at_zeros() : Vector();
}

double Energy::cycles() const { return problem_.simulation->nominal_cycles(); }

std::uint64_t Energy::shots_taken(const Draw& draw, bool with_gradient) {
  return draw.shots * (1 + (with_gradient ? estimator().circuits_for_gradient() : 0));
}

Vector Energy::metric(std::span<const double> point) {
  if (!metric_) metric_ = std::make_unique<Metric>(problem_.circuit, problem_.simulator);
  return metric_->at(point);
}

std::function<std::unique_ptr<BatchObjective>()> energy_batches(const EnergyProblem& problem) {
  constexpr int kMaxQubitsThatGain = 6;  // one larger state keeps the lanes busy by itself
  if (problem.simulation->qubits() > kMaxQubitsThatGain || problem.simulator.device != "cpu") return {};
  const auto simulation = std::make_shared<const Simulation>(
      problem.circuit, std::span(&problem.observable, 1), problem.simulator,
      Usage{.row_inputs = problem.circuit.inputs.size(), .rows = BatchObjective::kMaxPoints});
  if (simulation->method() != problem.simulation->method() || simulation->cost().rows_at_once == 1) return {};
  return [simulation] { return std::make_unique<EnergyBatch>(simulation); };
}

}  // namespace qnag
