#include "qnag/methods/state_vector/workspace.h"

#include <algorithm>
#include <cstring>

#include "qnag/base/threads.h"
#include "qnag/base/vectors.h"
#include "qnag/methods/state_vector/kernels/scratch_layout.h"

namespace qnag {

Workspace::Workspace(const Kernels& kernels, const Plan& plan) : kernels_(&kernels) { serve(plan); }

void Workspace::serve(const Plan& plan) {
  plan_ = &plan;
  const std::size_t table_bytes = plan.angles.size() * kVectorsPerAngle * kernels_->vector_bytes;
  if (angle_table_.bytes() < table_bytes) angle_table_ = Buffer(table_bytes);
  scratches_.clear();
  add_scratch();
}

void Workspace::add_scratch() {
  const std::size_t vector = kernels_->vector_bytes;
  const std::size_t tile = ((std::size_t{2} << plan_->tile_bits()) + kScratchStagger) * vector;
  std::size_t terms = plan_->readout.terms.size() * vector;
  for (const TransformStage& stage : plan_->transforms)
    terms = std::max(terms, stage.generator.terms.size() * vector);
  const std::size_t gradients = plan_->angles.size() * vector;
  const std::size_t stored_phases = plan_->stored_phases * (vector >> kernels_->lane_bits);
  const std::size_t tiles = kLambdaDistance * vector + 3 * tile;
  const std::size_t needed = tiles + terms + gradients + vector + stored_phases;
  const std::size_t psi_bytes = (std::size_t{2} << plan_->tile_bits()) * vector;
  std::size_t room = needed + psi_bytes;
  memory_.resize(std::max(memory_.size(), scratches_.size() + 1));
  Buffer& buffer = memory_[scratches_.size()];
  if (buffer.bytes() < room) buffer = Buffer(room);
  void* memory = buffer.as<void>();
  auto* const start = static_cast<std::byte*>(std::align(psi_bytes, needed, memory, room));
  std::byte* const after_tiles = start + tiles;
  scratches_.push_back({.psi = start,
                        .lambda = after_tiles - 3 * tile,
                        .phases = after_tiles - 2 * tile,
                        .weights = after_tiles - tile,
                        .terms = after_tiles,
                        .gradients = after_tiles + terms,
                        .stored_phases = after_tiles + terms + gradients + vector,
                        .scale = after_tiles + terms + gradients});
  std::memset(scratches_.back().gradients, 0, gradients + vector + stored_phases);
}

template <class Work>
void Workspace::share_out(StateRange range, int item_bits, std::span<double> sums, const Work& work) {
  constexpr std::size_t kMaxParts = 128;
  constexpr int kMinPartBits = 10;
  constexpr std::size_t kMinThreadedEntries = 8192;
  const std::size_t items = range.end;
  const std::size_t parts = std::clamp<std::size_t>(
      (items << item_bits) >> kMinPartBits, 1,
      std::clamp<std::size_t>(items / 4, std::min<std::size_t>(items, 16), kMaxParts));
  if (parts == 1) {
    work(range, scratch(), sums);
    return;
  }
  const bool threaded = (items << item_bits) >= kMinThreadedEntries;
  while (threaded && scratches_.size() < std::min<std::size_t>(parts, thread_count())) add_scratch();
  part_sums_.assign(parts * sums.size(), 0);
  const auto sums_of = [&](std::size_t part) {
    return std::span(part_sums_).subspan(part * sums.size(), sums.size());
  };
  parallel_for_if(threaded, parts, [&](std::size_t part, int worker) {
    work({range.psi, range.lambda, items / parts * part, items / parts * (part + 1)}, scratches_[worker],
         sums_of(part));
  });
  for (std::size_t part = 0; part < parts; ++part) add_scaled(sums, 1, sums_of(part));
}

void Workspace::forward(void* psi) {
  for (const Pass& pass : plan_->passes) forward(pass, psi);
}

void Workspace::forward(const Pass& pass, void* psi) {
  share_out({.psi = psi, .end = pass.tiles()}, pass.bits_after, {},
            [&](const StateRange& tiles, const Scratch& scratch, std::span<double>) {
              kernels_->tiles_forward(pass, angle_table(), tiles, scratch);
            });
}

void Workspace::backward(const Pass& pass, void* psi, void* lambda, std::span<double> angle_gradients) {
  share_out({.psi = psi, .lambda = lambda, .end = pass.tiles()}, pass.bits_after,
            angle_gradients.subspan(pass.first_angle, pass.angle_count),
            [&](const StateRange& tiles, const Scratch& scratch, std::span<double> sums) {
              kernels_->tiles_backward(pass, angle_table(), tiles, scratch);
              kernels_->drain_gradients(scratch, pass.first_angle, sums);
            });
}

void Workspace::measure(const ReadoutTerms& readout, int entry_bits, void* psi, std::span<double> values) {
  share_out({.psi = psi, .end = bit(entry_bits)}, 0, values,
            [&](const StateRange& entries, const Scratch& scratch, std::span<double> sums) {
              kernels_->measure(readout, entries, scratch, sums.data());
            });
}

double Workspace::apply(const ReadoutTerms& readout, int entry_bits, void* psi, const double* cotangents,
                        void* lambda) {
  double expectation = 0;
  share_out({.psi = psi, .lambda = lambda, .end = bit(entry_bits)}, 0, {&expectation, 1},
            [&](const StateRange& entries, const Scratch& scratch, std::span<double> sums) {
              sums[0] += kernels_->apply(readout, cotangents, entries, scratch);
            });
  return expectation;
}

}  // namespace qnag
