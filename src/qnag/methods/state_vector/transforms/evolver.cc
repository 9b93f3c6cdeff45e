// With the spectrum of H within [-1, 1], exp(-i x H) = J_0(x) + 2 sum over k of (-i)^k J_k(x) T_k(H), whose
// terms vanish quickly once k passes x. H is applied by the readout kernels.

#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"
#include "qnag/methods/state_vector/transforms/transforms.h"

namespace qnag {
namespace {

constexpr double kLongestSeries = 100;  // in x; a longer evolution takes several
constexpr double kLongestEvolution = 1e6;

double largest(const Vector& values) {
  double found = 0;
  for (const double value : values) found = std::max(found, std::abs(value));
  return found;
}

// J_0(x) to J_(count - 1)(x), by the recurrence that is stable downward, scaled so that J_0 + 2 J_2 + ... = 1
// (Miller's method). It needs `count` to reach where they vanish.
Vector bessel_series(double x, std::size_t count) {
  Vector values(count + 1);
  if (std::abs(x) < 1e-100) {
    values[0] = 1;
    return values;
  }
  values[count - 1] = 1;
  for (std::size_t k = count - 1; k > 0; --k) {
    values[k - 1] = 2 * static_cast<double>(k) / x * values[k] - values[k + 1];
    if (std::abs(values[k - 1]) > 1e100) values = scaled(std::move(values), 1e-100);
  }
  double sum = -values[0];
  for (std::size_t k = 0; k < count; k += 2) sum += 2 * values[k];
  return scaled(std::move(values), 1 / sum);
}

// An entry for each order, with a lane for each span.
Vector series_coefficients(const Vector& spans) {
  std::size_t count = 1;
  for (double bound = 1; bound > 1e-17; ++count)
    bound *= largest(spans) / 2 / static_cast<double>(count);  // on J
  const std::size_t lanes = spans.size();
  Vector coefficients(2 * lanes * count);
  Vector bessel;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    if (lane == 0 || spans[lane] != spans[lane - 1]) bessel = bessel_series(spans[lane], count);
    for (std::size_t k = 0; k < count; ++k) {
      const double sign = k % 4 == 1 || k % 4 == 2 ? -1 : 1;
      coefficients[(2 * k + k % 2) * lanes + lane] = (k == 0 ? 1 : 2) * sign * bessel[k];
    }
  }
  const auto is_negligible = [](double coefficient) { return std::abs(coefficient) < 1e-17; };
  const auto last_order = static_cast<std::ptrdiff_t>(2 * lanes);
  while (std::all_of(coefficients.end() - last_order, coefficients.end(), is_negligible))
    coefficients.resize(coefficients.size() - 2 * lanes);
  return coefficients;
}

}  // namespace

void Evolver::prepare(const TransformRun& run) {
  const std::size_t bytes = run.rows.doubles(run.stage.bits_after) * sizeof(double);
  if (spare_[0].bytes() < bytes) {
    require_memory(5 * static_cast<double>(bytes),
                   fmt::format("an evolution on {} qubits", run.stage.bits_after));
    for (Buffer& buffer : spare_) buffer = Buffer(bytes);
  }
  const Vector& reaches = run.stage.reaches;
  spans_.assign(run.rows.lanes(), 0);
  if (reaches.size() == 1) {
    factors_ = {reaches[0] > 0 ? 1 / reaches[0] : 0};
    for (std::size_t lane = 0; lane < spans_.size(); ++lane)
      spans_[lane] = reaches[0] * run.angles[std::min(lane, run.rows.count - 1)];
  } else {
    double reach = 0;
    for (std::size_t i = 0; i < reaches.size(); ++i) reach += reaches[i] * std::abs(run.angles[i]);
    factors_ = scaled({run.angles.begin(), run.angles.end()}, reach > 0 ? 1 / reach : 0);
    std::ranges::fill(spans_, reach);
  }
  for (const double span : spans_) {
    if (!(std::abs(span) <= kLongestEvolution))
      reject("an evolution's time, times the sum of its weights, is {:.3g}, but may be at most 1e6", span);
  }
}

void Evolver::add_series(const TransformRun& run, const Vector& coefficients, double* state) {
  constexpr int kPartBits = 11;
  const int entry_bits = run.rows.entry_bits(run.stage.bits_after);
  const int part_bits = std::min(entry_bits, kPartBits);
  const std::size_t doubles = run.rows.doubles(run.stage.bits_after);
  auto* const applied = spare_[0].as<double>();
  auto* current = spare_[1].as<double>();
  auto* previous = spare_[2].as<double>();
  std::copy_n(state, doubles, applied);
  for (double* const cleared : {state, current, previous}) std::fill_n(cleared, doubles, 0.0);
  const Vector doubled = scaled(factors_, 2);
  // T_0 = 1, T_1 = H, and T_(k + 1) = 2 H T_k - T_(k - 1).
  for (std::size_t k = 0, entry = 2 * run.rows.lanes(); k * entry < coefficients.size(); ++k) {
    abandon_if_overdue();
    if (k > 0)
      workspace_->apply(run.stage.generator, entry_bits, current, (k == 1 ? factors_ : doubled).data(),
                        applied);
    parallel_for_if(entry_bits > kPartBits, bit(entry_bits - part_bits), [&](std::size_t part, int) {
      kernels_->add_series_term({applied, previous, part << part_bits, (part + 1) << part_bits},
                                &coefficients[k * entry], state);
    });
    std::swap(current, previous);
  }
}

void Evolver::evolve(const TransformRun& run, double share, double* state) {
  const auto steps = static_cast<int>(std::ceil(std::abs(share) * largest(spans_) / kLongestSeries));
  if (steps == 0) return;
  const Vector coefficients = series_coefficients(scaled(spans_, share / steps));
  for (int step = 0; step < steps; ++step) add_series(run, coefficients, state);
}

void Evolver::forward(const TransformRun& run) {
  prepare(run);
  evolve(run, 1, run.rows.psi);
}

// 4 Im <lambda|P|psi> is the expectation of P in psi + i lambda, less that in psi - i lambda.
void Evolver::add_term_slopes(const TransformRun& run, double weight) {
  const StoredRows& rows = run.rows;
  const std::size_t doubles = rows.doubles(run.stage.bits_after);
  const double length = norm({rows.lambda, doubles});
  if (length == 0) return;
  auto* const sum = spare_[0].as<double>();
  for (const double side : {1.0, -1.0}) {
    for (Mask i = 0; 2 * i < doubles; ++i) {
      const std::size_t at = rows.place(i);
      rows.set(sum, at, rows.get(rows.psi, at) + Amplitude(0, side / length) * rows.get(rows.lambda, at));
    }
    Vector means(run.angle_gradients.size());
    workspace_->measure(run.stage.generator, rows.entry_bits(run.stage.bits_after), sum, means);
    add_scaled(run.angle_gradients, side * weight * length / 2, means);
  }
}

void Evolver::backward(const TransformRun& run) {
  const StoredRows& rows = run.rows;
  const int bits = run.stage.bits_after;
  prepare(run);
  for (double* const state : {rows.psi, rows.lambda}) rows.clear_beyond(state, bits, bits);
  double undone = 0;
  const auto undo_until = [&](double share) {
    for (double* const state : {rows.psi, rows.lambda}) evolve(run, undone - share, state);
    undone = share;
  };

  if (run.stage.reaches.size() == 1) {  // the derivative by the time is 2 Im <lambda|H|psi>
    const double one = 1;
    workspace_->apply(run.stage.generator, rows.entry_bits(bits), rows.psi, &one, spare_[0].as<double>());
    Vector by_lane(rows.lanes());
    kernels_->imaginary_overlaps({spare_[0].as<double>(), rows.lambda, 0, bit(rows.entry_bits(bits))},
                                 by_lane.data());
    for (std::size_t lane = 0; lane < by_lane.size(); ++lane)
      run.angle_gradients[std::min(lane, rows.count - 1)] += 2 * by_lane[lane];
    return undo_until(1);
  }

  // That by one term's time is the mean of the same over the evolution. Eight Gauss-Legendre nodes find it to
  // 1e-13 wherever x changes by 2.
  constexpr std::array<std::array<double, 2>, 4> kNodes = {{{0.9602898564975363, 0.1012285362903763},
                                                            {0.7966664774136267, 0.2223810344533745},
                                                            {0.5255324099163290, 0.3137066458778873},
                                                            {0.1834346424956498, 0.3626837833783620}}};
  const int panels = std::max(1, static_cast<int>(std::ceil(spans_[0] / 2)));
  for (int panel = 0; panel < panels; ++panel) {
    for (int node = 0; node < 8; ++node) {
      const auto [distance, weight] = kNodes[std::min(node, 7 - node)];
      undo_until((panel + (node < 4 ? 1 - distance : 1 + distance) / 2) / panels);
      add_term_slopes(run, weight / 2 / panels);
    }
  }
  undo_until(1);
}

}  // namespace qnag
