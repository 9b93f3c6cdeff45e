#include "qnag/methods/state_vector/branches.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "qnag/base/interrupt.h"

namespace qnag {
namespace {

// Shots that have had the same outcomes so far, and so share one state.
struct Branch {
  StateVector state;
  Frame frame;
  std::string bits;  // '0' or '1' for each classical bit, the first first
  std::uint64_t shots = 0;
  std::vector<Rotation> pending;  // lowered, but not yet run
  std::size_t position = 0;
  std::size_t event = 0;

  void run_pending(int qubits);

  // Measures `basis` once for each shot.
  void sample(const Pauli& basis, int qubits, Random& random, const Tally& tally);
};

void Branch::run_pending(int qubits) {
  if (pending.empty()) return;
  merge_rotations(pending);
  const StateProgram program(std::exchange(pending, {}), {}, qubits, state.kernels(), state.support());
  Workspace workspace(state.kernels(), program.plan());
  program.run({}, state, workspace);
}

void Branch::sample(const Pauli& basis, int qubits, Random& random, const Tally& tally) {
  const BasisChange change = change_basis(frame, basis);
  change.follow(pending);
  run_pending(qubits);
  state.sample(change.bits, shots, random, tally);
}

class Follower {
 public:
  Follower(const Circuit& circuit, Random& random, const std::function<void(Branch&)>& finish)
      : circuit_(circuit), final_(final_measurements(circuit)), random_(random), finish_(finish) {}

  void follow(Branch& branch) {
    while (true) {
      abandon_if_overdue();
      const bool last = branch.event == circuit_.events.size();
      const std::size_t until = last ? circuit_.operations.size() : circuit_.events[branch.event].position;
      const auto gates = std::span(circuit_.operations).subspan(branch.position, until - branch.position);
      std::vector<Rotation> rotations =
          lower_gates(circuit_.angles, gates, Framing::permutations, branch.frame).value();
      std::ranges::move(rotations, std::back_inserter(branch.pending));
      branch.position = until;
      if (last) return finish_(branch);
      const std::size_t index = branch.event++;
      if (!final_[index] && !circuit_.events[index].is_passive()) take_event(circuit_.events[index], branch);
    }
  }

 private:
  void take_event(const Event& event, Branch& branch) {
    if (event.kind == Event::Kind::measure || event.kind == Event::Kind::reset) return measure(event, branch);
    if (event.kind == Event::Kind::skip_unless && event.condition.holds(branch.bits)) return;
    branch.position = event.skip_to_position;
    branch.event = event.skip_to_event;
  }

  // The way that most shots take goes on in place. Each other has at most half of them, so few copies are
  // alive.
  template <class Take>
  void split(Branch& branch, std::span<const double> probabilities, const Take& take) {
    std::vector<std::pair<double, Mask>> ways;
    draw_counts(probabilities, branch.shots, random_,
                [&](Mask way, double shots) { ways.emplace_back(shots, way); });
    std::ranges::sort(ways);
    if (ways.size() > 1) branch.run_pending(circuit_.qubits);
    for (const auto& [shots, way] : std::span(ways).first(ways.size() - 1)) {
      require_memory(static_cast<double>(branch.state.bytes()) * (++copies_ + 1),
                     "keeping a state for each open branch");
      Branch copy = branch;
      copy.shots = static_cast<std::uint64_t>(shots);
      take(copy, way);
      follow(copy);
      --copies_;
    }
    branch.shots = static_cast<std::uint64_t>(ways.back().first);
    take(branch, ways.back().second);
  }

  // The control that is met where the qubit is 1, and its probability.
  std::pair<Control, double> look_at(Mask qubit, Branch& branch) const {
    branch.run_pending(circuit_.qubits);
    const PhasedPauli z = branch.frame.image(Pauli{0, qubit});
    const Control one{z.pauli.z, z.phase == 0};
    const double probability = branch.state.probability(one);
    return {one, probability / (probability + branch.state.probability({one.check, !one.value}))};
  }

  void measure(const Event& event, Branch& branch) {
    const std::pair<Control, double> seen = look_at(event.qubits.mask(), branch);
    const double p = seen.second;
    const auto [of_zero, of_one] = event.bit >= 0 ? event.readout_error : ReadoutError();
    const double ways[] = {(1 - p) * (1 - of_zero), p * (1 - of_one), (1 - p) * of_zero, p * of_one};
    split(branch, ways, [&](Branch& taken, Mask way) {
      const bool one = way % 2 == 1;
      taken.state.weigh(seen.first, one ? 1 / std::sqrt(p) : 0, one ? 0 : 1 / std::sqrt(1 - p));
      if (event.bit >= 0) taken.bits[event.bit] = one != (way >= 2) ? '1' : '0';
      if (event.kind == Event::Kind::reset && one) taken.frame.absorb_rotation({event.qubits.mask(), 0}, 2);
    });
  }

  const Circuit& circuit_;
  std::vector<bool> final_;
  Random& random_;
  const std::function<void(Branch&)>& finish_;
  int copies_ = 0;
};

}  // namespace

void sample_branches(const Circuit& circuit, const Kernels& kernels, std::uint64_t shots, const Pauli& basis,
                     Random& random, const TallyShots& tally) {
  Branch trunk{.state = StateVector(kernels), .frame = Frame(circuit.qubits), .shots = shots};
  trunk.bits.assign(circuit.bits(), '0');
  const std::function<void(Branch&)> finish = [&](Branch& branch) {
    branch.sample(basis, circuit.qubits, random,
                  [&](Mask outcome, double count) { tally(branch.bits, WideMask(outcome), count); });
  };
  Follower(circuit, random, finish).follow(trunk);
}

}  // namespace qnag
