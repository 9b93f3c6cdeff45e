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

namespace qnag {
namespace {

constexpr std::size_t kMaxLanes = 8;
constexpr double kMinThreadedCycles = 2e5;

std::size_t rounded_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit * unit; }

}  // namespace

Metric::Metric(Circuit circuit, const SimulatorOptions& simulator) : inputs_(circuit.inputs.size()) {
  if (simulator.noise.on_gates())
    reject("natural-nag needs the metric of one noiseless circuit, but its gates have noise");
  require_static(circuit, "metric");
  circuit = as_gates(std::move(circuit));
  drop_idle_qubits(circuit);
  require_states_fit(circuit.qubits, 1, Precision::double_);
  std::vector<Lowered> ways = lower_each_way(circuit);
  Lowered& way = *std::ranges::min_element(ways, {}, [](const Lowered& each) {
    return each.rotations.size() * (each.framing == Framing::cliffords ? 3 : 2);
  });

  Circuit separated(circuit.qubits);
  std::vector<Expr> nonlinear;
  std::map<Expr, std::size_t> place_of;
  for (Rotation& rotation : way.rotations) {
    if (rotation.angle.is_constant()) continue;
    is_controlled_.push_back(!rotation.controls.empty());
    angles_.push_back(std::exchange(rotation.angle, separated.angles.affine(separated.add_input(""))));
    for (AffineExpr::Term& term : angles_.back().terms) {
      const ExprNode& node = circuit.angles[term.node];
      if (node.kind != ExprKind::variable && place_of.try_emplace(term.node, nonlinear.size()).second)
        nonlinear.push_back(term.node);
      term.node =
          node.kind == ExprKind::variable ? node.left : static_cast<Expr>(inputs_ + place_of[term.node]);
    }
  }
  nonlinear_ = std::make_unique<ExprFunction>(circuit.angles, nonlinear);
  compiled_ =
      compile_lowered(separated, {&way, 1}, {.row_inputs = angles_.size(), .rows = angles_.size() + 1});

  length_ = compiled_.state_bytes() / sizeof(double) >>
            (compiled_.plan.rows_in_lanes ? compiled_.plan.lane_bits : 0);
  stride_ = length_ + kMaxLanes;  // so that they do not compete for cache sets
  count_ = rounded_up(inputs_ + 2, 4);
  const auto count = static_cast<double>(count_);
  require_memory(sizeof(double) * count * (1.1 * static_cast<double>(stride_) + 4 * count) +
                     thread_count() * static_cast<double>(compiled_.state_bytes()),
                 fmt::format("the metric of {} on {} qubits", counted(inputs_, "parameter"), circuit.qubits));
  tangents_ = Buffer(sizeof(double) * count_ * stride_);
}

// The derivative of a rotation is half the rotation by pi more. With controls, the part that they leave alone
// must cancel.
std::vector<Metric::Shift> Metric::shifts_at(std::span<const double> inputs, Vector& angles) {
  Vector sources(inputs.begin(), inputs.end());
  std::ranges::copy(nonlinear_->evaluate(inputs), std::back_inserter(sources));
  std::vector<Shift> shifts = {{inputs_, 0, 0, 1}};
  const auto add = [&](std::size_t input, double slope) {
    const std::size_t angle = angles.size() - 1;
    shifts.push_back({input, angle, std::numbers::pi, slope / (is_controlled_[angle] ? 4 : 2)});
    if (is_controlled_[angle]) shifts.push_back({input, angle, -std::numbers::pi, -slope / 4});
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
  std::ranges::stable_sort(shifts, {}, &Shift::tangent);
  return shifts;
}

void Metric::add_states(std::span<const Shift> shifts, const Vector& angles, Evaluator& evaluator) {
  for (std::size_t a = 0; a < angles.size(); ++a)
    std::fill_n(evaluator.inputs() + a * kBlockRows, kBlockRows, angles[a]);
  for (std::size_t row = 0; row < shifts.size(); ++row) {
    if (shifts[row].by != 0) evaluator.inputs()[shifts[row].angle * kBlockRows + row] += shifts[row].by;
  }
  evaluator.for_each_state(shifts.size(), [&](const StoredRows& states) {
    const std::span own = shifts.subspan(states.first, states.count);
    if (!states.rows_in_lanes)
      return add_scaled({tangent(own[0].tangent), length_}, own[0].weight, {states.psi, length_});
    std::array<double, kMaxLanes> weights{};
    std::array<double*, kMaxLanes> rows{};
    for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
      rows[lane] = tangent(own[std::min(lane, own.size() - 1)].tangent);
      if (lane < own.size()) weights[lane] = own[lane].weight;
    }
    block_math().add_lanes(states.psi, length_, weights.data(), rows.data());
  });
}

void Metric::add_i_psi() {
  const std::size_t part = bit(compiled_.plan.bits_in_lanes());
  const double* const psi = tangent(inputs_);
  for (std::size_t i = 0; i < length_; ++i)
    tangent(inputs_ + 1)[i] = (i & part) == 0 ? -psi[i ^ part] : psi[i ^ part];
}

Vector Metric::at(std::span<const double> inputs) {
  if (inputs.size() != inputs_)
    reject("the circuit has {} parameters, but {} values were given", inputs_, inputs.size());
  Vector angles;
  const std::vector<Shift> shifts = shifts_at(inputs, angles);
  std::vector<std::size_t> cuts = {0};  // into parts that share no tangent
  for (std::size_t i = 1; i <= shifts.size(); ++i) {
    if (i == shifts.size() || (i >= cuts.back() + kBlockRows && shifts[i].tangent != shifts[i - 1].tangent))
      cuts.push_back(i);
  }
  std::fill_n(tangent(0), count_ * stride_, 0.0);
  evaluators_.resize(std::max<std::size_t>(evaluators_.size(), thread_count()));
  const bool shares_rows = compiled_.plan.is_one_tile &&
                           estimated_cycles(compiled_.plan, kBlockRows) * static_cast<double>(shifts.size()) >
                               3 * kMinThreadedCycles;
  parallel_for_if(shares_rows, cuts.size() - 1, [&](std::size_t part, int worker) {
    if (!evaluators_[worker]) evaluators_[worker] = std::make_unique<Evaluator>(compiled_);
    for (std::size_t first = cuts[part]; first < cuts[part + 1]; first += kBlockRows)
      add_states(std::span(shifts).subspan(first, std::min(kBlockRows, cuts[part + 1] - first)), angles,
                 *evaluators_[worker]);
  });
  if (!compiled_.plan.is_real) add_i_psi();

  const std::size_t parts = std::clamp<std::size_t>(length_ / std::bit_ceil(16 * count_), 1, 16);
  const bool shares_products = static_cast<double>(count_ * count_ * length_) > 32 * kMinThreadedCycles;
  std::vector<Vector> by_part(parts, Vector(count_ * count_));
  parallel_for_if(shares_products, parts, [&](std::size_t part, int) {
    block_math().add_products(tangent(0) + length_ / parts * part, stride_, length_ / parts, count_,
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
