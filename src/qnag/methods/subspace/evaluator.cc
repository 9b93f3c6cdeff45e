#include "qnag/methods/subspace/evaluator.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"
#include "qnag/methods/read_amplitudes.h"

namespace qnag::subspace {
namespace {

// As `methods/read_amplitudes.h` asks for it. A real psi only changes in real directions, so it needs no more
// of lambda.
struct PlacedState {
  const Compiled& compiled;
  const Placement* placement;
  std::span<const double> parts;
  std::span<double> lambda;

  [[nodiscard]] Amplitude psi(std::size_t at) const {
    return compiled.plan.is_complex ? Amplitude(parts[2 * at], parts[2 * at + 1]) : parts[at];
  }
  void add_to_lambda(std::size_t at, Amplitude part) const {
    lambda[compiled.plan.is_complex ? 2 * at : at] += part.real();
    if (compiled.plan.is_complex) lambda[2 * at + 1] += part.imag();
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    std::size_t at = 0;
    for (const Mask row : placement->of_rows) {
      for (const Mask column : placement->of_columns) {
        visit(at, row ^ column, compiled.factors.empty() ? 1 : compiled.factors[at]);
        ++at;
      }
    }
  }
};

template <std::size_t kParts>
void interleave(const Plan& plan, const double* psi, const double* lambda, double* elements) {
  for (std::size_t row = 0; row < plan.rows; ++row) {
    for (std::size_t column = 0; column < plan.columns; ++column, psi += kParts, lambda += kParts) {
      for (std::size_t part = 0; part < kParts; ++part) *elements++ = psi[part];
      for (std::size_t part = 0; part < kParts; ++part) *elements++ = lambda[part];
    }
    elements = std::fill_n(elements, 2 * kParts * (plan.stride - plan.columns), 0.0);
  }
}

}  // namespace

Evaluator::Evaluator(const Compiled& compiled)
    : RowEvaluator(compiled.angles, compiled.readouts.size()),
      compiled_(&compiled),
      plan_(&compiled.plan),
      half_angles_(plan_->angles.size()),
      elements_(plan_->rows * plan_->stride * plan_->element(true) * sizeof(double)),
      psi_(plan_->size() * plan_->element(false)),
      slopes_(plan_->slope_angles.size()) {}

void Evaluator::prepare(std::span<const double> angles) {
  for (std::size_t i = 0; i < angles.size(); ++i)
    half_angles_[i] = {std::cos(angles[i] / 2), std::sin(angles[i] / 2)};
  auto* const state = elements_.as<double>();
  const std::size_t length = plan_->columns * plan_->element(false);
  const std::size_t stride = plan_->stride * plan_->element(false);
  std::fill_n(state, plan_->rows * stride, 0.0);
  state[plan_->start * plan_->element(false)] = 1;
  for (const std::vector<Part>& pass : plan_->passes) {
    abandon_if_overdue();
    parallel_for(pass.size(), [&](std::size_t part, int) {
      kernels().forward(*plan_, pass[part], half_angles_.data(), state);
    });
  }
  if (stride == length) std::copy_n(state, psi_.size(), psi_.data());
  for (std::size_t i = 0; stride > length && i < plan_->rows; ++i)
    std::copy_n(state + i * stride, length, &psi_[i * length]);
}

// It leaves the last readout's product with psi in `applied_`.
void Evaluator::measure(std::size_t row) {
  for (std::size_t i = 0; i < compiled_->readouts.size(); ++i) {
    applied_.resize(psi_.size());
    compiled_->readouts[i]->apply(psi_, applied_);
    readouts_[i * kBlockRows + row] = dot(psi_, applied_);
  }
}

void Evaluator::set_lambda(std::size_t row) {
  const std::size_t count = compiled_->readouts.size();
  lambda_.assign(psi_.size(), 0);
  for (std::size_t i = count; i-- > 0;) {
    const double cotangent = cotangents_[i * kBlockRows + row];
    if (cotangent == 0) continue;
    if (i + 1 < count) compiled_->readouts[i]->apply(psi_, applied_);
    add_scaled(lambda_, cotangent, applied_);
  }
}

void Evaluator::read_state(std::size_t row, bool with_lambda) {
  std::size_t first = row * call_.row_stride;
  for (std::size_t i = 0; i < compiled_->outputs.size(); ++i) {
    const Output& output = compiled_->outputs[i];
    const PlacedState state{*compiled_, std::get_if<Placement>(&compiled_->placements[i]), psi_, lambda_};
    double* const values = call_.values + first;
    const double* const cotangents = with_lambda ? call_.cotangents + first : nullptr;
    if (const auto* const diagonal = std::get_if<Diagonal>(&compiled_->placements[i])) {
      for (std::size_t at = 0; at < plan_->size(); ++at) {
        const double entry =
            diagonal->of_rows[at / plan_->columns] * diagonal->of_columns[at % plan_->columns];
        *values += entry * std::norm(state.psi(at));
        if (with_lambda) state.add_to_lambda(at, *cotangents * entry * state.psi(at));
      }
    } else if (output.kind == Output::Kind::amplitudes) {
      read_amplitudes(state, values, cotangents);
    } else if (output.kind == Output::Kind::fidelity) {
      *values = read_fidelity(state, *output.target, cotangents);
    } else if (output.needs_whole_state()) {
      *values = read_mean(state, output, compiled_->qubits, cotangents);
    } else {
      state.for_each([&](std::size_t at, Mask outcome, Amplitude) {
        values[outcome] += std::norm(state.psi(at));
        if (with_lambda) state.add_to_lambda(at, cotangents[outcome] * state.psi(at));
      });
    }
    first += output.width(compiled_->qubits);
  }
}

void Evaluator::run_forward(std::size_t row, bool goes_back) {
  prepare(row_angles());
  measure(row);
  if (!goes_back) read_state(row, false);
}

void Evaluator::run_backward(std::size_t row, std::span<double> by_angle) {
  set_lambda(row);
  read_state(row, true);
  auto* const state = elements_.as<double>();
  (plan_->is_complex ? interleave<2> : interleave<1>)(*plan_, psi_.data(), lambda_.data(), state);
  for (std::size_t i = plan_->passes.size(); i-- > 0;) {
    abandon_if_overdue();
    const std::vector<Part>& pass = plan_->passes[i];
    parallel_for(pass.size(), [&](std::size_t part, int) {
      kernels().backward(*plan_, pass[part], half_angles_.data(), state, slopes_.data());
    });
  }
  for (std::size_t i = 0; i < slopes_.size(); ++i) by_angle[plan_->slope_angles[i]] += slopes_[i];
}

Vector Evaluator::probabilities() const {
  Vector squares(plan_->size());
  for (std::size_t i = 0; i < psi_.size(); ++i) squares[plan_->is_complex ? i / 2 : i] += psi_[i] * psi_[i];
  return squares;
}

}  // namespace qnag::subspace
