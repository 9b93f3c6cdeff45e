#include "qnag/methods/gpu/runner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "qnag/base/interrupt.h"

namespace qnag::gpu {
namespace {

using SparseRows = std::vector<std::vector<Weighted>>;

// After a launch of this many amplitudes, waiting for it costs next to nothing, and lets the user interrupt.
constexpr Index kLongLaunch = Index{1} << 27U;

constexpr Index divide_up(Index count, Index by) { return (count + by - 1) / by; }

SparseRows sources_by_angle(const DevicePlan& plan, const AngleMap& angles) {
  SparseRows rows(plan.angles.size());
  std::size_t t = 0;
  for (const RowAngles::Angle& angle : angles.row_angles().angles) {
    for (; t < angle.end; ++t) {
      const RowAngles::Term& term = angles.row_angles().terms[t];
      rows[angle.index].push_back({term.weight, term.source / kBlockRows});
    }
  }
  return rows;
}

SparseRows slots_by_source(const DevicePlan& plan, const AngleMap& angles) {
  const SparseRows by_angle = sources_by_angle(plan, angles);
  SparseRows rows(angles.sources());
  for (Index slot = 0; slot < plan.slot_angles.size(); ++slot) {
    for (const auto& [weight, source] : by_angle[plan.slot_angles[slot]])
      rows[source].push_back({weight, slot});
  }
  return rows;
}

SparseRows slots_by_readout(const DevicePlan& plan, std::size_t readouts) {
  SparseRows rows(readouts);
  for (Index slot = 0; slot < plan.slot_readouts.size(); ++slot)
    rows[plan.slot_readouts[slot]].push_back({1, slot});
  return rows;
}

}  // namespace

SparseMatrix::SparseMatrix(GpuContext& context, const SparseRows& rows) : starts(context), entries(context) {
  std::vector<Index> row_starts = {0};
  std::vector<Weighted> joined;
  for (const std::vector<Weighted>& row : rows) {
    joined.insert(joined.end(), row.begin(), row.end());
    row_starts.push_back(joined.size());
  }
  starts.assign(row_starts);
  entries.assign(joined);
}

LoadedPlan::LoadedPlan(GpuContext& on, DevicePlan from, const Circuit& circuit, std::size_t row_inputs,
                       std::size_t readout_count)
    : context(on),
      plan(std::move(from)),
      angles(circuit, plan.angles, row_inputs),
      readouts(readout_count),
      angles_from_sources(context, sources_by_angle(plan, angles)),
      sources_from_slots(context, slots_by_source(plan, angles)),
      readouts_from_slots(context, slots_by_readout(plan, readouts)) {}

void Runner::begin(const LoadedPlan& loaded, const std::vector<double>& bases) {
  loaded_ = &loaded;
  bases_.assign(bases);
}

std::size_t Runner::row_bytes(const DevicePlan& plan) {
  return plan.terms.size() * plan.shape.amplitude_bytes +
         std::max(plan.slot_angles.size(), plan.slot_readouts.size()) * sizeof(double);
}

// Each of `groups` runs of `rows_each` rows of `from` becomes one row of the totals.
void Runner::add_up(Handle from, Index groups, Index rows_each, unsigned width, bool adds_to,
                    const Totals& totals) {
  constexpr Index kFan = 1U << kFanBits;
  for (int level = 0; rows_each > kFan; level ^= 1) {
    const Index rows = groups * rows_each;
    rows_each = divide_up(rows_each, kFan);  // exactly, unless there is one group
    levels_[level].reserve(groups * rows_each * width * sizeof(double));
    context_.launch_for_each(Kernel::add_up_rows, groups * rows_each * width, rows, width, unsigned{kFan},
                             from, 0U, Index{0}, width, *levels_[level]);
    from = *levels_[level];
  }
  context_.launch_for_each(Kernel::add_up_rows, groups * width, groups * rows_each, width,
                           static_cast<unsigned>(rows_each), from, adds_to ? 1U : 0U, totals.first,
                           totals.step, totals.memory);
}

// `start(launch, blocks)` launches the kernel. Each launch has whole rows, or an equal part of one.
template <class Start>
void Runner::run_pass(unsigned number, const Totals& totals, const Start& start) {
  const DevicePlan& plan = loaded_->plan;
  const Tiling& pass = plan.passes[number];
  const Index tiles = Index{1} << (pass.bits_after - pass.tile_bits);
  const Index teams = Index{1} << (plan.shape.tile_bits - pass.tile_bits);
  const Index segments = divide_up(Index{1} << (pass.tile_bits - kMemberBits), 1U << kSegmentBits);
  const Index sums_each = segments * std::max(pass.slots, 1U);
  // A pass whose sums would take over 1/512 of the card's memory is cut into several launches.
  const auto most_sums = static_cast<Index>(context_.device().memory_bytes / 512 / sizeof(double));
  const Index most_units = std::bit_floor(std::max<Index>(most_sums / sums_each, 1));
  const Index units = rows_ * tiles;
  segment_sums_.reserve(std::min(units, most_units) * sums_each * sizeof(double));
  for (Index first = 0; first < units; first += most_units) {
    const Index count = std::min(most_units, units - first);
    start(Launch{pass, first, first + count, static_cast<unsigned>(plan.row_bits()),
                 static_cast<unsigned>(plan.terms.size())},
          divide_up(count, teams));
    if (totals.memory != 0) {
      add_up(*segment_sums_, divide_up(count, tiles), std::min(count, tiles) * segments, pass.slots,
             first % tiles != 0, {totals.memory, totals.first + first / tiles * totals.step, totals.step});
    }
    if (count << pass.tile_bits >= kLongLaunch) context_.use([](Runtime& runtime) { runtime.wait(); });
    abandon_if_overdue();
  }
}

void Runner::multiply(const SparseMatrix& matrix, std::size_t slots, const RowMatrix& to) {
  context_.launch_for_each(Kernel::multiply_rows, rows_ * to.layout.width, *matrix.starts, *matrix.entries,
                           RowLayout{0, static_cast<unsigned>(slots), 1}, *slots_, to.layout, to.memory);
}

void Runner::forward(std::size_t rows, const RowMatrix& sources, Handle from, Handle to) {
  const DevicePlan& plan = loaded_->plan;
  rows_ = rows;
  half_angles_.reserve(rows * plan.terms.size() * plan.shape.amplitude_bytes);
  slots_.reserve(rows * std::max(plan.slot_angles.size(), plan.slot_readouts.size()) * sizeof(double));
  context_.launch_for_each(Kernel::find_half_angles, rows * plan.terms.size(),
                           static_cast<unsigned>(plan.terms.size()), *loaded_->term_angles, *bases_,
                           *loaded_->angles_from_sources.starts, *loaded_->angles_from_sources.entries,
                           sources.layout, sources.memory, *half_angles_);
  for (unsigned pass = plan.gates.first; pass < plan.gates.end; ++pass) {
    run_pass(pass, {}, [&](const Launch& launch, Index blocks) {
      context_.launch(Kernel::forward_pass, blocks, launch, *loaded_->sweeps, *loaded_->turns,
                      *loaded_->terms, *half_angles_, from, to);
    });
    from = to;
  }
}

void Runner::measure(Handle psi, const RowMatrix& readouts) {
  const DevicePlan& plan = loaded_->plan;
  Totals totals{*slots_, 0, static_cast<unsigned>(plan.slot_readouts.size())};
  for (unsigned pass = plan.measuring.first; pass < plan.measuring.end; ++pass) {
    run_pass(pass, totals, [&](const Launch& launch, Index blocks) {
      context_.launch(Kernel::measure_pass, blocks, launch, *loaded_->stretches, *loaded_->groups,
                      *loaded_->readout_terms, psi, *segment_sums_);
    });
    totals.first += plan.passes[pass].slots;
  }
  multiply(loaded_->readouts_from_slots, totals.step, readouts);
}

void Runner::apply(Handle psi, const RowMatrix& cotangents, Handle lambda, Handle overlaps) {
  const Passes& passes = loaded_->plan.applying;
  for (unsigned pass = passes.first; pass < passes.end; ++pass) {
    run_pass(pass, {pass + 1 == passes.end ? overlaps : 0, 0, 1}, [&](const Launch& launch, Index blocks) {
      context_.launch(Kernel::apply_pass, blocks, launch, *loaded_->groups, *loaded_->readout_terms,
                      pass == passes.first ? 1U : 0U, cotangents.layout, cotangents.memory, psi, lambda,
                      *segment_sums_);
    });
  }
}

void Runner::backward(Handle psi, Handle lambda, const RowMatrix& source_gradients,
                      std::span<double> angle_gradients) {
  const DevicePlan& plan = loaded_->plan;
  const auto slots = static_cast<unsigned>(plan.slot_angles.size());
  Totals totals{*slots_, slots, slots};
  // The passes before the first trained angle need not be undone.
  for (unsigned pass = plan.gates.end; totals.first > 0;) {
    totals.first -= plan.passes[--pass].slots;
    run_pass(pass, totals, [&](const Launch& launch, Index blocks) {
      context_.launch(Kernel::backward_pass, blocks, launch, *loaded_->stretches, *loaded_->sweeps,
                      *loaded_->turns, *loaded_->terms, *half_angles_, psi, lambda, *segment_sums_);
    });
  }
  multiply(loaded_->sources_from_slots, slots, source_gradients);
  slot_gradients_.resize(slots);
  if (rows_ > 1) {
    slot_totals_.reserve(slots * sizeof(double));
    add_up(*slots_, 1, rows_, slots, false, {*slot_totals_, 0, slots});
  }
  (rows_ > 1 ? slot_totals_ : slots_).read(0, slot_gradients_);
  for (unsigned slot = 0; slot < slots; ++slot)
    angle_gradients[plan.slot_angles[slot]] += slot_gradients_[slot];
}

}  // namespace qnag::gpu
