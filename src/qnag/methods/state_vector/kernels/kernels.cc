// Runs passes stage by stage, and builds the table of kernels for each vector target.

#include "qnag/methods/state_vector/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/methods/state_vector/kernels/kernels.cc"
#include <hwy/foreach_target.h>

#include "qnag/methods/state_vector/kernels/angles-inl.h"
#include "qnag/methods/state_vector/kernels/collapse-inl.h"
#include "qnag/methods/state_vector/kernels/controlled-inl.h"

#include "qnag/methods/state_vector/kernels/phases-inl.h"
#include "qnag/methods/state_vector/kernels/readout-inl.h"
#include "qnag/methods/state_vector/kernels/transfer-inl.h"
#include "qnag/methods/state_vector/kernels/transforms-inl.h"
#include "qnag/methods/state_vector/kernels/turns-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {
namespace {

template <class T>
void stages_forward(const Pass& pass, Tile<T>& tile) {
  for (const Stage& stage : pass.stages)
    std::visit([&](const auto& each) HWY_ATTR { run_forward(each, tile); }, stage);
}

// The adjoint method: psi and lambda go back through the circuit together, and each rotation's derivative
// is read between them. Where psi is zero, lambda cannot matter, so it shrinks with the support.
template <class T>
void stages_backward(const Pass& pass, Tile<T>& tile) {
  for (std::size_t i = pass.stages.size(); i-- > 0;)
    std::visit([&](const auto& each) HWY_ATTR { run_backward(each, tile); }, pass.stages[i]);
}

template <class T, void (*kWork)(const PhaseStage&, const Tile<T>&)>
void for_shared_phases(const Pass& pass, const void* angle_table, const Scratch& scratch) {
  const Tile<T> tile = make_tile<T>(scratch, angle_table, pass, 0, 0);
  for (const Stage& stage : pass.stages) {
    const auto* phases = std::get_if<PhaseStage>(&stage);
    if (phases != nullptr && phases->table == PhaseTable::shared) kWork(*phases, tile);
  }
}

template <class T>
void begin_rows(const LaneRows& rows, const Scratch& scratch) {
  set_row_angles<T>(rows);
  store_entry<T>({splat<T>(1), splat<T>(0)}, static_cast<T*>(scratch.psi));
  store(splat<T>(1), static_cast<T*>(scratch.scale));
}

template <class T, bool kBackward>
void run_rows(const Pass& pass, const void* angle_table, const Scratch& scratch) {
  Tile<T> tile = make_tile<T>(scratch, angle_table, pass, 0,
                              kBackward ? std::max(pass.bits_after, kReadoutChunkBits) : pass.bits_before);
  tile.scale = load(static_cast<const T*>(scratch.scale));
  if constexpr (kBackward) {
    stages_backward(pass, tile);
  } else {
    stages_forward(pass, tile);
    tile.grow_to(kReadoutChunkBits);
  }
  store(tile.scale, static_cast<T*>(scratch.scale));
}

template <class T>
void measure_rows(const LaneRows& rows, const Scratch& scratch) {
  const Plan& plan = *rows.plan;
  const auto scale = load(static_cast<const T*>(scratch.scale));
  T* value = static_cast<T*>(scratch.terms);
  measure_terms(plan.readout, static_cast<const T*>(scratch.psi), 0, bit(plan.entry_bits()), value);
  for (const ReadoutTerms::Term& term : plan.readout.terms) {
    add_to_doubles<T>(rows.readouts + term.readout * kBlockRows,
                      load(value) * scale * scale * splat<T>(term.weight));
    value += kLanes<T>;
  }
}

template <class T>
void apply_rows(const LaneRows& rows, const Scratch& scratch) {
  const Plan& plan = *rows.plan;
  T* const coefficients = static_cast<T*>(scratch.terms);
  for (std::size_t t = 0; t < plan.readout.terms.size(); ++t) {
    const ReadoutTerms::Term& term = plan.readout.terms[t];
    store(load_doubles<T>(rows.cotangents + term.readout * kBlockRows) * splat<T>(term.weight),
          coefficients + t * kLanes<T>);
  }
  const std::size_t entries = bit(plan.entry_bits());
  for (std::size_t first = 0; first < entries; first += kReadoutBlock)
    apply_block(plan.readout, coefficients, static_cast<const T*>(scratch.psi), first,
                std::min(entries, first + kReadoutBlock), static_cast<T*>(scratch.lambda));
}

template <class T>
void end_rows(const LaneRows& rows, const Scratch& scratch) {
  drain_row_gradients(rows, static_cast<T*>(scratch.gradients));
}

template <class T>
void settle_rows(const Scratch& scratch, int bits, bool with_lambda) {
  T* const scale = static_cast<T*>(scratch.scale);
  multiply_entries(static_cast<T*>(scratch.psi), bits, load(scale));
  if (with_lambda) multiply_entries(static_cast<T*>(scratch.lambda), bits, load(scale));
  store(splat<T>(1), scale);
}

template <class T, bool kBackward>
void run_tiles(const Pass& pass, const void* angle_table, const StateRange& tiles, const Scratch& scratch) {
  using Move = typename TilePlaces<T>::Move;
  const TilePlaces<T> places(pass);
  const int bits_in = kBackward ? pass.bits_after : pass.bits_before;
  Move leaving;
  auto scale = splat<T>(1);
  for (std::size_t number = tiles.first;; ++number) {
    const Move entering =
        number < tiles.end ? Move{combine(pass.tile_directions, number), bit(bits_in)} : Move{};
    Tile<T> tile = make_tile<T>(scratch, angle_table, pass, entering.origin, bits_in);
    places.exchange(static_cast<T*>(tiles.psi), tile.psi, leaving, scale, entering);
    if constexpr (kBackward)
      places.exchange(static_cast<T*>(tiles.lambda), tile.lambda, leaving, scale, entering);
    if (number == tiles.end) return;
    kBackward ? stages_backward(pass, tile) : stages_forward(pass, tile);
    if (kBackward && pass.is_first) return;  // nothing reads the states again
    leaving = {entering.origin, bit(kBackward ? pass.bits_before : pass.bits_after)};
    scale = tile.scale;
  }
}

template <class T>
const Kernels& kernels_of() {
  static const Kernels kernels = {
      .target = hwy::TargetName(HWY_TARGET),
      .lane_bits = std::countr_zero(kLanes<T>),
      .vector_bytes = kVectorBytes<T>,
      .sweep_turns = kSweepTurns,
      .set_angles = set_angles<T>,
      .share_phases = for_shared_phases<T, store_shared_phases<T>>,
      .fold_shared_phases = for_shared_phases<T, fold_shared_weights<T>>,
      .begin_rows = begin_rows<T>,
      .rows_forward = run_rows<T, false>,
      .measure_rows = measure_rows<T>,
      .apply_rows = apply_rows<T>,
      .rows_backward = run_rows<T, true>,
      .end_rows = end_rows<T>,
      .settle_rows = settle_rows<T>,
      .tiles_forward = run_tiles<T, false>,
      .tiles_backward = run_tiles<T, true>,
      .drain_gradients = drain_gradients<T>,
      .measure = measure<T>,
      .apply = apply<T>,
      .reset = reset<T>,
      .probabilities = probabilities<T>,
      .amplitudes = amplitudes<T>,
      .weigh = weigh<T>,
      .multiply = multiply,
      .add_outer_product = add_outer_product,
      .add_series_term = add_series_term,
      .imaginary_overlaps = imaginary_overlaps,
  };
  return kernels;
}

const Kernels* find_kernels(Precision precision) {
  return precision == Precision::single ? &kernels_of<float>() : &kernels_of<double>();
}

}  // namespace
}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag {

HWY_EXPORT(find_kernels);

const Kernels& best_kernels(Precision precision) { return *HWY_DYNAMIC_DISPATCH(find_kernels)(precision); }

}  // namespace qnag
#endif
