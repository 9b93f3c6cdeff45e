#include "qnag/simulate/metric.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/narrow.h"
#include "qnag/numerics/block_math.h"
#include "qnag/simulate/choose_method.h"

namespace qnag {
namespace {

constexpr std::size_t kMaxLanes = 8;
constexpr double kMinThreadedCycles = 2e5;

std::size_t rounded_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit * unit; }

}  // namespace

Metric::Metric(Circuit circuit, const SimulatorOptions& simulator) : inputs_(circuit.inputs.size()) {
  if (simulator.noise.on_gates() || circuit.has_noise())
    reject("the metric, which natural-nag uses, needs a noiseless circuit, but its gates have noise");
  require_static(circuit, "metric");
  circuit = as_gates(std::move(circuit));
  drop_idle_qubits(circuit);
  merge_equal_angles(circuit);
  const std::string source = circuit.source;
  const Choice choice = find_any_method(
      {std::move(circuit), Tangents(), {}, Precision::double_, simulator.device}, simulator.method);
  if (choice.method == nullptr) reject("the metric of {} cannot be found: {}", source, choice.reasons);
  program_ = choice.compile();

  const ExprGraph& graph = program_.task->circuit.angles;
  std::vector<Expr> nonlinear;
  std::map<Expr, std::size_t> place_of;
  angles_ = program_.tangents.angles;
  for (AffineExpr& angle : angles_) {
    for (AffineExpr::Term& term : angle.terms) {
      const ExprNode& node = graph[term.node];
      if (node.kind != ExprKind::variable && place_of.try_emplace(term.node, nonlinear.size()).second)
        nonlinear.push_back(term.node);
      term.node =
          node.kind == ExprKind::variable ? node.left : static_cast<Expr>(inputs_ + place_of[term.node]);
    }
  }
  nonlinear_ = std::make_unique<ExprFunction>(graph, nonlinear);
  stride_ = program_.tangents.length + kMaxLanes;  // so that they do not compete for cache sets
  count_ = rounded_up(inputs_ + 2, 4);
  const auto count = static_cast<double>(count_);
  require_memory(sizeof(double) * count * (1.1 * static_cast<double>(stride_) + 4 * count) +
                     sizeof(double) * static_cast<double>(thread_count() * stride_),
                 fmt::format("the metric of {} on {} qubits", counted(inputs_, "parameter"),
                             program_.task->circuit.qubits));
  tangents_ = Buffer(sizeof(double) * count_ * stride_);
}

// The derivative of a rotation is half the rotation by pi more. With controls, the part that they leave alone
// must cancel.
std::vector<ShiftedState> Metric::shifts_at(std::span<const double> inputs, Vector& angles) {
  Vector sources(inputs.begin(), inputs.end());
  std::ranges::copy(nonlinear_->evaluate(inputs), std::back_inserter(sources));
  std::vector<ShiftedState> shifts = {{inputs_, 0, 0, 1}};
  const auto add = [&](std::size_t input, double slope) {
    const std::size_t angle = angles.size() - 1;
    shifts.push_back(
        {input, angle, std::numbers::pi, slope / (program_.tangents.is_controlled[angle] ? 4 : 2)});
    if (program_.tangents.is_controlled[angle])
      shifts.push_back({input, angle, -std::numbers::pi, -slope / 4});
  };
  for (const AffineExpr& affine : angles_) {
    angles.push_back(affine.constant);
    for (const auto& [source, weight] : affine.terms) {
      angles.back() += weight * sources[source];
      if (source < inputs_) {
        add(source, weight);
        continue;
      }
      Vector cotangents(sources.size() - inputs_);
      Vector slopes(inputs_);
      cotangents[source - inputs_] = weight;
      nonlinear_->differentiate(cotangents, slopes);
      for (std::size_t i = 0; i < inputs_; ++i) {
        if (slopes[i] != 0) add(i, slopes[i]);
      }
    }
  }
  std::ranges::stable_sort(shifts, {}, &ShiftedState::tangent);
  return shifts;
}

void Metric::add_i_psi() {
  const std::size_t part = program_.tangents.imaginary_offset;
  const double* const psi = tangent(inputs_);
  for (std::size_t i = 0; i < program_.tangents.length; ++i)
    tangent(inputs_ + 1)[i] = (i & part) == 0 ? -psi[i ^ part] : psi[i ^ part];
}

Vector Metric::at(std::span<const double> inputs) {
  if (inputs.size() != inputs_)
    reject("the circuit has {} parameters, but {} values were given", inputs_, inputs.size());
  Vector angles;
  const std::vector<ShiftedState> shifts = shifts_at(inputs, angles);
  std::vector<std::size_t> cuts = {0};  // into parts that share no tangent
  for (std::size_t i = 1; i <= shifts.size(); ++i) {
    if (i == shifts.size() || (i >= cuts.back() + kBlockRows && shifts[i].tangent != shifts[i - 1].tangent))
      cuts.push_back(i);
  }
  std::fill_n(tangent(0), count_ * stride_, 0.0);
  adders_.resize(std::max<std::size_t>(adders_.size(), thread_count()));
  const bool shares_rows = !program_.cost.fills_threads &&
                           program_.cost.cycles * static_cast<double>(shifts.size()) > 3 * kMinThreadedCycles;
  parallel_for_if(shares_rows, cuts.size() - 1, [&](std::size_t part, int worker) {
    if (!adders_[worker]) adders_[worker] = program_.tangents.adder();
    for (std::size_t first = cuts[part]; first < cuts[part + 1]; first += kBlockRows)
      (*adders_[worker])(std::span(shifts).subspan(first, std::min(kBlockRows, cuts[part + 1] - first)),
                         angles, tangent(0), stride_);
  });
  if (program_.tangents.imaginary_offset > 0) add_i_psi();

  const std::size_t length = program_.tangents.length;
  const std::size_t parts =
      std::bit_floor(std::clamp<std::size_t>(length / std::bit_ceil(16 * count_), 1, 16));
  const bool shares_products = static_cast<double>(count_ * count_ * length) > 32 * kMinThreadedCycles;
  std::vector<Vector> by_part(parts, Vector(count_ * count_));
  parallel_for_if(shares_products, parts, [&](std::size_t part, int) {
    block_math().add_products(tangent(0) + length / parts * part, stride_, length / parts, count_,
                              by_part[part].data());
  });
  Vector& products = by_part[0];
  for (std::size_t part = 1; part < parts; ++part) add_scaled(products, 1, by_part[part]);
  const double* const along = &products[inputs_ * count_];
  const double* const across = along + count_;
  Vector metric(inputs_ * inputs_);
  for (std::size_t i = 0; i < inputs_; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      metric[i * inputs_ + j] = metric[j * inputs_ + i] =
          products[i * count_ + j] - along[i] * along[j] - across[i] * across[j];
  }
  return metric;
}

}  // namespace qnag
