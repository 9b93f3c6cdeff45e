#include "qnag/methods/chain/tensor_network.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/circuit/decompose.h"
#include "qnag/lowering/letters.h"

namespace qnag::chain {
namespace {

using Form = Factor::Form;

class Builder {
 public:
  explicit Builder(const Circuit& circuit) : graph_(circuit.angles) {
    network.factors.resize(circuit.qubits);
  }

  void add(const Operation& written) {
    qubits_ = written.touched();
    const Operation operation = on_lowest_qubits(written);

    first_control_ = operation.controls.empty() ? operation.qubits[0] : operation.controls[0].qubit;
    hub_ = Factor::kNone;
    for_each_step(graph_, operation,
                  [&](PauliRotation rotation, const StepQubits& on) { add_step(std::move(rotation), on); });
  }

  TensorNetwork network;

 private:
  int new_bond() {
    network.bonds.push_back({qubits_[0], qubits_[1]});
    return static_cast<int>(network.bonds.size()) - 1;
  }

  // Steps that follow one another with one control share its bond.
  void add_step(PauliRotation rotation, const StepQubits& on) {
    const Pauli pauli = rotation.pauli;
    const Mask named = pauli.x | pauli.z | on.controls;
    if (named == 0) return;
    const int angle = on.flipped < 0 ? static_cast<int>(network.angles.size()) : Factor::kNone;
    if (on.flipped < 0) network.angles.push_back(std::move(rotation.angle));
    if (hub_ != Factor::kNone && (pauli.x & bit(hub_)) != 0) hub_ = Factor::kNone;
    const auto controls = [&](int qubit) { return (on.controls & bit(qubit)) != 0; };
    const auto append = [&](int qubit, Form form, int its_angle, int bond) {
      network.factors[qubits_[qubit]].push_back(
          {form, pauli.letter(qubit), (on.zero_controls & bit(qubit)) == 0, its_angle, bond});
    };
    const auto append_target = [&](int qubit, int bond) {
      append(qubit,
             controls(qubit)  ? Form::phase
             : on.flipped < 0 ? Form::rotation
                              : Form::letter,
             angle, bond);
    };
    if (std::has_single_bit(named)) return append_target(std::countr_zero(named), Factor::kNone);
    if (on.controls == 0) {
      const int bond = new_bond();
      append(0, Form::split, angle, bond);
      return append(1, Form::letter, Factor::kNone, bond);
    }
    if (hub_ == Factor::kNone || !controls(hub_)) {
      hub_ = controls(first_control_) ? first_control_ : 1 - first_control_;
      hub_bond_ = new_bond();
      append(hub_, Form::projector, Factor::kNone, hub_bond_);
    }
    append_target(1 - hub_, hub_bond_);
  }

  const ExprGraph& graph_;
  std::vector<int> qubits_;  // these four are of the present gate
  int first_control_ = 0;
  int hub_ = Factor::kNone;
  int hub_bond_ = 0;
};

Line line_through(std::vector<int> qubits, const TensorNetwork& network) {
  Line line{.place_of = std::vector<int>(qubits.size()), .cuts = std::vector<int>(qubits.size() + 1)};
  for (int place = 0; place < std::ssize(qubits); ++place) line.place_of[qubits[place]] = place;
  for (const auto& [one, other] : network.bonds) {
    ++line.cuts[std::min(line.place_of[one], line.place_of[other]) + 1];
    --line.cuts[std::max(line.place_of[one], line.place_of[other]) + 1];
  }
  std::partial_sum(line.cuts.begin(), line.cuts.end(), line.cuts.begin());
  line.qubits = std::move(qubits);
  return line;
}

double work_of(const Line& line) {
  double work = 0;
  for (const int cut : line.cuts) work += std::ldexp(1, 3 * std::min(cut, 300));
  return work;
}

// Each connected part from one of its ends, which is the last qubit that a first search reaches.
std::vector<int> breadth_first_order(const TensorNetwork& network) {
  std::vector<std::vector<int>> neighbours(network.factors.size());
  for (const auto& [one, other] : network.bonds) {
    neighbours[one].push_back(other);
    neighbours[other].push_back(one);
  }
  std::vector<int> searches(neighbours.size());  // that have reached each
  const auto search_from = [&](int start) {
    std::vector<int> reached = {start};
    const int number = ++searches[start];
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const int next : neighbours[reached[i]]) {
        if (std::exchange(searches[next], number) < number) reached.push_back(next);
      }
    }
    return reached;
  };
  std::vector<int> order;
  for (int qubit = 0; qubit < std::ssize(neighbours); ++qubit) {
    if (searches[qubit] == 0)
      std::ranges::copy(search_from(search_from(qubit).back()), std::back_inserter(order));
  }
  return order;
}

}  // namespace

TensorNetwork network_of(const Circuit& circuit, std::span<const Operation> operations) {
  Builder builder(circuit);
  for (std::span rest = operations; !rest.empty();) {
    const bool is_spelled = rest.size() >= 3 && ends_in_spelled_rzz(rest.first(3));
    builder.add(is_spelled ? as_one_rzz(rest.first(3)) : rest[0]);
    rest = rest.subspan(is_spelled ? 3 : 1);
  }
  return std::move(builder.network);
}

Line find_line(const TensorNetwork& network) {
  std::vector<int> own(network.factors.size());
  std::iota(own.begin(), own.end(), 0);
  Line line = line_through(std::move(own), network);
  Line other = line_through(breadth_first_order(network), network);
  return work_of(other) < work_of(line) ? std::move(other) : std::move(line);
}

}  // namespace qnag::chain
