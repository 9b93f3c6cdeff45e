#include "qnag/methods/trajectories/ways.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/circuit/channel.h"

namespace qnag::trajectories {
namespace {

using Complex = std::complex<double>;

// Without the columns in which a qubit that begins here is 1.
Vector real_matrix(const Stage& stage, const KrausOperator& kraus) {
  const std::size_t rows = stage.contraction.outputs / 2;
  const std::size_t columns = kraus.size() / rows;
  Vector matrix;
  for (std::size_t column = 0; column < columns; ++column) {
    if ((column & stage.fresh) != 0) continue;
    for (const Complex part : {Complex(1, 0), Complex(0, 1)}) {
      for (std::size_t row = 0; row < rows; ++row) {
        const Complex image = kraus[row * columns + column] * part;
        matrix.insert(matrix.end(), {image.real(), image.imag()});
      }
    }
  }
  return matrix;
}

// No eigenvalue of 1 - K* K is above its largest sum along a row (Gershgorin).
double doubt_of(const Vector& first, std::size_t outputs) {
  const std::size_t inputs = first.size() / outputs;
  const auto row = [&](std::size_t i) { return std::span(first).subspan(i * outputs, outputs); };
  double most = 0;
  for (std::size_t i = 0; i < inputs; ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < inputs; ++j) sum += std::abs((i == j ? 1 : 0) - dot(row(i), row(j)));
    most = std::max(most, sum);
  }
  return std::min(most, 1.0);
}

void set_operators(const Stage& stage, std::span<const KrausOperator> operators, Ways& ways) {
  if (operators.empty()) reject("an angle of the circuit is not a finite number at these values");
  ways.matrices.clear();
  for (const KrausOperator& kraus : operators) ways.matrices.push_back(real_matrix(stage, kraus));
  ways.doubt = operators.size() == 1 ? 0 : doubt_of(ways.matrices[0], stage.contraction.outputs);
}

std::vector<KrausOperator> reports(const ReadoutError& readout_error) {
  std::vector<KrausOperator> operators = {{std::sqrt(1 - readout_error.of_zero), 0, 0, 0},
                                          {0, 0, 0, std::sqrt(1 - readout_error.of_one)}};
  if (!readout_error.any()) return operators;
  operators.push_back({0, 0, 0, std::sqrt(readout_error.of_one)});
  operators.push_back({std::sqrt(readout_error.of_zero), 0, 0, 0});
  return operators;
}

// The bras of its eigenvalues +1 and -1.
std::vector<KrausOperator> outcomes_of(char letter) {
  constexpr double kHalf = std::numbers::sqrt2 / 2;
  if (letter != 'X' && letter != 'Y') return {{1, 0}, {0, 1}};
  const Complex second = letter == 'X' ? Complex(kHalf) : Complex(0, -kHalf);
  return {{kHalf, second}, {kHalf, -second}};
}

}  // namespace

WayTable::WayTable(const Plan& plan, const mixed::Transfers& transfers)
    : plan_(&plan), transfers_(&transfers), ways_(plan.stages.size()), known_transfers_(plan.stages.size()) {
  for (std::size_t i = 0; i < ways_.size(); ++i) {
    const Stage& stage = plan.stages[i];
    const mixed::Step& step = plan.steps[stage.step];
    if (stage.read_qubit >= 0 || step.qubits.empty()) continue;
    if (step.kind == mixed::Step::Kind::measure)
      set_operators(stage, reports(step.event->readout_error), ways_[i]);
    if (!step.is_conditional) continue;
    const std::size_t size = stage.contraction.outputs / 2;
    KrausOperator identity(size * size);
    for (std::size_t row = 0; row < size; ++row) identity[row * size + row] = 1;
    ways_[i].skipped = real_matrix(stage, identity);
  }
}

void WayTable::set_inputs(std::span<const double> inputs) {
  Vector angles;
  transfers_->angles().find_bases(inputs, angles);
  std::vector<mixed::Transfer> products;
  for (std::size_t i = 0; i < ways_.size(); ++i) {
    const Stage& stage = plan_->stages[i];
    const mixed::Step& step = plan_->steps[stage.step];
    if (stage.read_qubit >= 0 || step.kind != mixed::Step::Kind::block) continue;
    if (!known_transfers_[i].empty() && !transfers_->is_trained(stage.step)) continue;
    const mixed::Transfer& matrix = transfers_->matrix(stage.step, angles, products);
    if (std::ranges::equal(matrix, known_transfers_[i])) continue;
    abandon_if_overdue();
    Channel channel{2, {matrix.begin(), matrix.end()}};
    set_operators(stage, kraus_operators(step.qubits.size() == 1 ? channel.part_on(0) : channel), ways_[i]);
    known_transfers_[i] = std::move(channel.transfer);
  }
}

void WayTable::set_basis(std::string_view basis) {
  for (std::size_t i = 0; i < ways_.size(); ++i) {
    const Stage& stage = plan_->stages[i];
    if (stage.read_qubit >= 0) set_operators(stage, outcomes_of(basis[stage.read_qubit]), ways_[i]);
  }
}

}  // namespace qnag::trajectories
