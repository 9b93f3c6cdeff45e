#include "qnag/methods/density_matrix/evolution.h"

#include <algorithm>
#include <utility>

#include "qnag/base/interrupt.h"

namespace qnag::density {
namespace {

using Action = Route::Action;
using mixed::kPaulis;
using mixed::Transfer;

constexpr std::size_t kLine = 8;  // numbers, so that each stored state is aligned

std::size_t room_for(const Plan& plan) {
  constexpr std::size_t kMinRoom = std::size_t{32} << 20U;  // 256 MiB
  constexpr std::size_t kMinStates = 8;
  const auto all = static_cast<std::size_t>(plan.total) + kLine * (plan.stages.size() + 1);
  return std::min(all, std::max(kMinRoom, kMinStates * plan.largest));
}

// The projector on 0 or on 1 keeps (I + Z) / 2 or (I - Z) / 2. A report may come from either.
Transfer report_of(bool one, const ReadoutError& readout_error) {
  const double from_zero = one ? readout_error.of_zero : 1 - readout_error.of_zero;
  const double from_one = one ? 1 - readout_error.of_one : readout_error.of_one;
  Transfer matrix{};
  matrix[0] = matrix[3 * kPaulis + 3] = (from_zero + from_one) / 2;
  matrix[3] = matrix[3 * kPaulis] = (from_zero - from_one) / 2;
  return matrix;
}

// Calls visit(entry of the contraction's matrix, entry of the step's that adds to it).
template <class Visit>
void for_each_share(const Stage& stage, const Visit& visit) {
  const std::size_t outputs = stage.contraction.outputs;
  for (const std::size_t fresh : stage.fresh_columns) {
    for (std::size_t i = 0; i < stage.contraction.gather.inputs; ++i) {
      for (std::size_t o = 0; o < outputs; ++o)
        visit(i * outputs + o, stage.rows[o] * kPaulis + stage.columns[i] + fresh);
    }
  }
}

Transfer matrix_for(const Stage& stage, Action action, const Transfer& of_block) {
  const auto reduce = [&](const Transfer& whole) {
    Transfer matrix{};
    for_each_share(stage, [&](std::size_t own, std::size_t place) { matrix[own] += whole[place]; });
    return matrix;
  };
  if (action == Action::run) return reduce(of_block);
  return reduce(action == Action::skip ? Transfer::identity()
                                       : report_of(action == Action::report_one, stage.readout_error));
}

void make_room(Buffer& buffer, std::size_t size) {
  if (buffer.bytes() < size * sizeof(double)) buffer = Buffer(size * sizeof(double));
}

}  // namespace

double Evolution::bytes(const Plan& plan, bool with_gradient) {
  return sizeof(double) *
         static_cast<double>(with_gradient ? 4 * plan.largest + room_for(plan) : 2 * plan.largest);
}

std::size_t Evolution::size_before(std::size_t stage) const {
  return stage == 0 ? 1 : plan_->stages[stage - 1].size_after;
}

std::size_t Evolution::used_room() const {
  const std::size_t size = size_before(checkpoints_.back().stage);
  return checkpoints_.back().offset + (size + kLine - 1) / kLine * kLine;
}

// With s stored states and at most t runs of each stage, C(s + t, t) stages can be reversed (Griewank 1992).
// It is beyond the target if there is no room.
std::size_t Evolution::next_checkpoint(std::size_t target) const {
  const std::size_t from = checkpoints_.back().stage;
  std::size_t largest = kLine;
  for (std::size_t stage = from + 1; stage <= target; ++stage)
    largest = std::max(largest, size_before(stage) + kLine - 1);
  const std::size_t free_places = (room_ - used_room()) / (largest / kLine * kLine);
  if (free_places == 0) return SIZE_MAX;
  const auto stored = static_cast<double>(1 + free_places);
  const auto stages = static_cast<double>(target - from + 1);
  double runs = 0;
  std::array<double, 3> reach = {1, 0, 0};  // with that many runs, one fewer and two fewer
  while (reach[0] < stages) {
    ++runs;
    reach = {reach[0] * (stored + runs) / runs, reach[0], reach[1]};
  }
  const double later = reach[0] - reach[1];  // the reach with one stored state fewer
  return from + static_cast<std::size_t>(std::max({1.0, reach[2], stages - later}));
}

const double* Evolution::state_before(std::size_t target, std::span<const double> angles) {
  while (checkpoints_.back().stage > target) checkpoints_.pop_back();
  const double* state = stored_.as<double>() + checkpoints_.back().offset;
  std::size_t needed = 0;  // to store all that are left
  for (std::size_t stage = checkpoints_.back().stage; stage < target; ++stage)
    needed += size_before(stage + 1) + kLine;
  for (std::size_t stage = checkpoints_.back().stage, kept = stage; stage < target; ++stage) {
    if (kept == stage) kept = used_room() + needed <= room_ ? stage + 1 : next_checkpoint(target);
    double* after = states_[stage % 2].as<double>();
    if (kept == stage + 1)
      after = stored_.as<double>() + checkpoints_.emplace_back(Checkpoint{kept, used_room()}).offset;
    run(plan_->stages[stage], angles, std::exchange(state, after), after);
    needed -= size_before(stage + 1) + kLine;
  }
  return state;
}

void Evolution::run(const Stage& stage, std::span<const double> angles, const double* before, double* after) {
  const mixed::Contraction& contraction = stage.contraction;
  const Transfer& of_block = transfers_->matrix(stage.step, angles, products_);
  for (const Route& route : stage.routes) {
    contraction.forward(matrix_for(stage, route.action, of_block).data(),
                        before + route.from * contraction.size_before(),
                        after + route.to * contraction.size_after(), !route.is_first_to);
  }
}

std::span<const double> Evolution::forward(std::span<const double> angles, bool goes_back) {
  abandon_if_overdue();
  if (goes_back && adjoints_[0].bytes() == 0) require_memory(bytes(*plan_, true), "a noisy gradient");
  room_ = goes_back ? room_for(*plan_) : kLine;
  make_room(stored_, room_);
  for (Buffer& state : states_) make_room(state, plan_->largest);
  *stored_.as<double>() = 1;
  checkpoints_.assign(1, {});
  const std::size_t end = plan_->stages.size();
  return {state_before(end, angles), size_before(end)};
}

std::span<double> Evolution::final_adjoint() {
  for (Buffer& adjoint : adjoints_) make_room(adjoint, plan_->largest);
  const std::span<double> adjoint(adjoints_[0].as<double>(), size_before(plan_->stages.size()));
  std::ranges::fill(adjoint, 0);
  return adjoint;
}

// `before` is null unless the stage is trained.
void Evolution::run_back(const Stage& stage, std::span<const double> angles, const double* before,
                         std::span<double> by_angle) {
  const mixed::Contraction& contraction = stage.contraction;
  const Transfer& of_block = transfers_->matrix(stage.step, angles, products_);
  Transfer by_own_entry{};
  for (const Route& route : stage.routes) {
    const double* const later = adjoints_[0].as<double>() + route.to * contraction.size_after();
    const std::size_t from = route.from * contraction.size_before();
    if (before != nullptr && route.action == Action::run)
      contraction.add_products(before + from, later, by_own_entry.data());
    contraction.backward(matrix_for(stage, route.action, of_block).data(), later,
                         adjoints_[1].as<double>() + from, !route.is_first_from);
  }
  std::swap(adjoints_[0], adjoints_[1]);
  if (before == nullptr) return;
  Transfer by_entry{};
  for_each_share(stage, [&](std::size_t own, std::size_t place) { by_entry[place] = by_own_entry[own]; });
  transfers_->add_gradient(stage.step, angles, products_, by_entry, by_angle);
}

void Evolution::backward(std::span<const double> angles, std::span<double> by_angle) {
  const std::vector<Stage>& stages = plan_->stages;
  const auto is_trained = [&](const Stage& stage) { return transfers_->is_trained(stage.step); };
  const auto first_trained =
      static_cast<std::size_t>(std::ranges::find_if(stages, is_trained) - stages.begin());
  for (std::size_t i = stages.size(); i-- > first_trained;)
    run_back(stages[i], angles, is_trained(stages[i]) ? state_before(i, angles) : nullptr, by_angle);
}

}  // namespace qnag::density
