#include "qnag/methods/state_vector/state_vector.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

#include "qnag/base/threads.h"

namespace qnag {
namespace {

constexpr std::size_t kBlockAmplitudes = 256;

std::shared_ptr<const Plan> plan_rotations(const std::vector<Rotation>& rotations, const ExprGraph& graph,
                                           const PlanRequest& request) {
  Plan plan = choose_plan(rotations, {}, request);
  for (AffineExpr& angle : plan.angles) {
    for (AffineExpr::Term& term : angle.terms) term.node = graph[term.node].left;
  }
  return std::make_shared<const Plan>(std::move(plan));
}

}  // namespace

OutcomeMap::OutcomeMap(std::span<const Control> bits, const Span& support) : flips_(support.dimension()) {
  for (int i = 0; i < std::ssize(bits); ++i) {
    of_zero_ |= bits[i].value ? 0 : bit(i);
    for (std::size_t j = 0; j < flips_.size(); ++j)
      flips_[j] |= parity(bits[i].check & support.basis()[j]) ? bit(i) : 0;
  }
}

StateVector::StateVector(const Kernels& kernels) : kernels_(&kernels), memory_(bytes()) { reset(); }

StateVector& StateVector::operator=(const StateVector& other) {
  if (this == &other) return *this;
  support_ = other.support_;
  if (memory_.bytes() < bytes()) memory_ = Buffer(bytes());
  std::memcpy(memory_.as<void>(), other.memory_.as<void>(), bytes());
  return *this;
}

void StateVector::reset() {
  support_ = {};
  kernels_->reset(memory_.as<void>(), entries());
}

std::size_t StateVector::entries() const {
  return bit(std::max(kReadoutChunkBits, support_.dimension() - kernels_->lane_bits));
}
std::size_t StateVector::block_entries() const {
  return std::min(entries(), kBlockAmplitudes >> kernels_->lane_bits);
}

void StateVector::run(const Plan& plan, Workspace& workspace) {
  const std::size_t old_bytes = bytes();
  support_ = plan.support;
  if (memory_.bytes() < bytes()) {
    const Buffer old = std::exchange(memory_, Buffer(bytes()));
    std::memcpy(memory_.as<void>(), old.as<void>(), old_bytes);
  }
  workspace.forward(memory_.as<void>());
}

void StateVector::block_probabilities(std::size_t block, std::span<double> out) const {
  kernels_->probabilities(
      {.psi = memory_.as<void>(), .first = block * block_entries(), .end = (block + 1) * block_entries()},
      out.data());
}

// sum(index of the block's first amplitude, its probabilities) for each block.
template <class Sum>
std::vector<double> StateVector::sum_blocks(const Sum& sum) const {
  constexpr std::size_t kBlocksATask = 64;
  std::vector<double> sums(entries() / block_entries());
  parallel_for((sums.size() + kBlocksATask - 1) / kBlocksATask, [&](std::size_t task, int) {
    std::array<double, kBlockAmplitudes> probabilities{};
    for (std::size_t block = task * kBlocksATask; block < std::min(sums.size(), (task + 1) * kBlocksATask);
         ++block) {
      block_probabilities(block, probabilities);
      sums[block] = sum(block * kBlockAmplitudes,
                        std::span(probabilities).first(block_entries() << kernels_->lane_bits));
    }
  });
  return sums;
}

double StateVector::probability(const Control& control) const {
  const Mask check = restrict_to(control.check, support_.basis());
  const std::vector<double> sums = sum_blocks([&](std::size_t first, std::span<const double> probabilities) {
    double sum = 0;
    for (std::size_t i = 0; i < probabilities.size(); ++i)
      sum += parity((first + i) & check) == control.value ? probabilities[i] : 0;
    return sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void StateVector::weigh(const Control& control, double met, double unmet) {
  kernels_->weigh({.psi = memory_.as<void>(), .end = entries()}, restrict_to(control.check, support_.basis()),
                  control.value ? unmet : met, control.value ? met : unmet);
}

void StateVector::sample(std::span<const Control> bits, std::uint64_t shots, Random& random,
                         const Tally& tally) const {
  const OutcomeMap outcome_of(bits, support_);
  const std::vector<double> sums = sum_blocks(
      [](std::size_t, std::span<const double> block) { return std::reduce(block.begin(), block.end()); });
  std::vector<double> probabilities(block_entries() << kernels_->lane_bits);
  draw_counts(sums, shots, random, [&](Mask block, double block_shots) {
    block_probabilities(block, probabilities);
    draw_counts(
        probabilities, shots == 0 ? 0 : static_cast<std::uint64_t>(block_shots), random,
        [&](Mask index, double count) { tally(outcome_of(block * kBlockAmplitudes + index), count); });
  });
}

std::vector<std::complex<double>> StateVector::amplitudes() const {
  std::vector<std::complex<double>> values(entries() << kernels_->lane_bits);
  kernels_->amplitudes({.psi = memory_.as<void>(), .end = entries()}, values.data());
  return values;
}

StateProgram::StateProgram(const std::vector<Rotation>& rotations, const ExprGraph& graph, int qubits,
                           const Kernels& kernels, const Span& support)
    : plan_(plan_rotations(rotations, graph,
                           {.qubits = qubits,
                            .kernels = &kernels,
                            .layout = Layout::tiles,
                            .support = support,
                            .goes_back = false})) {}

void StateProgram::run(std::span<const double> inputs, StateVector& state, Workspace& workspace) const {
  workspace.serve(*plan_);
  std::vector<double> angles;
  angles.reserve(plan_->angles.size());
  for (const AffineExpr& angle : plan_->angles) {
    double& value = angles.emplace_back(angle.constant);
    for (const auto& [input, weight] : angle.terms) value += weight * inputs[input];
  }
  state.kernels().set_angles(angles, workspace.angle_table());
  state.run(*plan_, workspace);
}

FramedProgram plan_state(const Circuit& circuit, const Kernels& kernels) {
  std::optional<FramedProgram> best;
  for (const Lowered& way : lower_each_way(circuit)) {
    const StateProgram program(way.rotations, circuit.angles, circuit.qubits, kernels, {});
    // Measuring through a Clifford frame takes up to one more rotation for each qubit.
    const double extra = way.framing == Framing::cliffords
                             ? std::ldexp(10.0 * circuit.qubits, program.plan().entry_bits())
                             : 0;
    if (!best || estimated_cycles(program.plan(), 1) + extra < estimated_cycles(best->program.plan(), 1))
      best.emplace(FramedProgram{program, way.frame});
  }
  return best.value();
}

void BasisChange::follow(std::vector<Rotation>& preparation) const {
  preparation.insert(preparation.end(), rotations.begin(), rotations.end());
  PauliSum measured;
  for (const Control& read : bits) measured.terms.push_back({1, {0, read.check}});
  keep_light_cone(preparation, {&measured, 1});
}

BasisChange change_basis(const Frame& frame, const Pauli& basis) {
  std::vector<PhasedPauli> measured(std::bit_width(basis.x | basis.z));
  for (int q = 0; q < std::ssize(measured); ++q) measured[q] = frame.image(Pauli::on(basis.letter(q), q));
  BasisChange change;
  for (int q = 0; q < std::ssize(measured); ++q) {
    if (const Mask flips = measured[q].pauli.x; flips != 0) {
      // A quarter turn about i Z P takes P to Z, for any Z product that anticommutes with P, and any other A
      // that anticommutes with the axis to -i axis A. The qubit's own Z, where it serves, lets turns form a
      // layer.
      const Pauli own = frame.image(Pauli::on('Z', q)).pauli;
      const Pauli z = own.x == 0 && parity(own.z & flips) ? own : Pauli{0, std::bit_floor(flips)};
      const PhasedPauli axis = PhasedPauli{z, 1} * measured[q];
      change.rotations.push_back({axis.pauli, {.constant = axis.sign() * std::numbers::pi / 2}, {}});
      for (PhasedPauli& other : std::span(measured).subspan(q)) {
        if (!other.pauli.commutes_with(axis.pauli)) other = PhasedPauli{{}, 3} * axis * other;
      }
    }
    change.bits.push_back({measured[q].pauli.z, measured[q].phase == 0});
  }
  return change;
}

}  // namespace qnag
