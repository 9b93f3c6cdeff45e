#include "qnag/circuit/composite.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/synthesis.h"

namespace qnag {
namespace {

// CX gates, a gate with the controls, and the same CX gates in reverse.
struct Sandwich {
  std::vector<std::vector<int>> folds;  // control and target

  void append(Circuit& circuit, std::string_view gate, const std::vector<int>& on, Expr angle,
              const Controls& controls) const {
    if (on.size() + controls.size() > kMaxPackedQubits)
      reject("{} may act on at most {} qubits, with its controls", gate, kMaxPackedQubits);
    for (const std::vector<int>& fold : folds) circuit.add("cx", fold);
    circuit.add(gate, on, {angle}).controls = controls;
    for (std::size_t i = folds.size(); i-- > 0;) circuit.add("cx", folds[i]);
  }
};

std::vector<int> qubits_of(const PauliProduct& pauli) {
  std::vector<int> qubits;
  for (const PauliFactor& factor : pauli.factors) qubits.push_back(factor.qubit);
  return qubits;
}

// Each two letters Y give a product the factor i^2.
Expr with_sign_of_ys(ExprGraph& angles, int y_count, Expr angle) {
  return (y_count & 2) != 0 ? angles.scale(-1, angle) : angle;
}

bool anticommute(const PauliProduct& a, const PauliProduct& b) {
  bool odd = false;
  auto other = b.factors.begin();
  for (const PauliFactor& own : a.factors) {
    while (other != b.factors.end() && other->qubit < own.qubit) ++other;
    odd ^= other != b.factors.end() && other->qubit == own.qubit && other->letter != own.letter;
  }
  return odd;
}

// For each term, whether it fails to commute with another.
std::vector<bool> find_clashes(const std::vector<PauliTerm>& terms) {
  std::vector<bool> clashes(terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (std::ranges::all_of(terms[i].pauli.factors, [](const PauliFactor& f) { return f.letter == 'Z'; }))
      continue;  // its clashes are found from the other side
    for (std::size_t j = 0; j < terms.size(); ++j) {
      if (!(clashes[i] && clashes[j]) && anticommute(terms[i].pauli, terms[j].pauli))
        clashes[i] = clashes[j] = true;
    }
  }
  return clashes;
}

// On only the qubits that the generator names.
Transform evolution_of(Observable generator, std::vector<Expr> times) {
  std::vector<int> qubits;
  for (const PauliTerm& term : generator.terms)
    std::ranges::copy(qubits_of(term.pauli), back_inserter(qubits));
  std::ranges::sort(qubits);
  qubits.erase(std::unique(qubits.begin(), qubits.end()), qubits.end());
  for (PauliTerm& term : generator.terms) {
    for (PauliFactor& factor : term.pauli.factors)
      factor.qubit = static_cast<int>(std::ranges::lower_bound(qubits, factor.qubit) - qubits.begin());
  }
  return {.kind = Transform::Kind::evolution,
          .qubits = std::move(qubits),
          .angles = std::move(times),
          .generator = std::make_shared<const Observable>(std::move(generator))};
}

}  // namespace

// With y letters Y, P = i^y X^x Z^z. CX from a pivot leaves it the only X, and gives it a Z if y is odd. The
// other Z letters then fold onto that Z, or onto one of themselves.
void append_pauli_rotation(Circuit& circuit, const PauliProduct& pauli, Expr angle, const Controls& controls,
                           std::span<const int> order) {
  require_distinct_qubits(circuit, "a Pauli rotation", qubits_of(pauli), controls);
  Sandwich sandwich;
  if (pauli.factors.empty())
    return sandwich.append(circuit, "gphase", {}, circuit.angles.scale(-0.5, angle), controls);
  Block rotation{.qubits = qubits_of(pauli)};
  if (!std::ranges::is_sorted(order))
    std::ranges::sort(rotation.qubits, {}, [&](int qubit) { return std::ranges::find(order, qubit); });
  for (const int qubit : rotation.qubits) rotation.axis += pauli.letter(qubit);
  if (const std::string own_gate = "r" + fold_case(rotation.axis); find_gate(own_gate) != nullptr)
    return sandwich.append(circuit, own_gate, rotation.qubits, angle, controls);

  int pivot = -1;
  int y_count = 0;
  std::vector<int> with_z;
  for (const auto& [qubit, letter] : pauli.factors) {
    y_count += letter == 'Y' ? 1 : 0;
    if (letter != 'Z' && pivot < 0) {
      pivot = qubit;
      continue;
    }
    if (letter != 'Z') sandwich.folds.push_back({pivot, qubit});
    if (letter != 'X') with_z.push_back(qubit);
  }
  std::string_view gate = y_count % 2 == 1 ? "ry" : "rx";
  std::vector<int> on = {pivot};
  if (y_count % 2 == 0 && !with_z.empty()) {
    gate = pivot < 0 ? "rz" : "rzx";
    on = pivot < 0 ? std::vector{with_z.back()} : std::vector{with_z.back(), pivot};
    with_z.pop_back();
  }
  for (const int qubit : with_z) sandwich.folds.push_back({qubit, on.front()});
  const std::size_t first = circuit.operations.size();
  sandwich.append(circuit, gate, on, with_sign_of_ys(circuit.angles, y_count, angle), controls);
  if (!sandwich.folds.empty() && controls.empty()) circuit.mark_block(first, std::move(rotation));
}

void append_textbook_rotation(const Block& rotation, std::span<const Operation> operations,
                              Circuit& circuit) {
  const std::vector<int>& qubits = rotation.qubits;
  const auto change_basis = [&](std::string_view for_y) {
    for (std::size_t i = 0; i < qubits.size(); ++i) {
      if (rotation.axis[i] != 'Z') circuit.add(rotation.axis[i] == 'X' ? "h" : for_y, {qubits[i]});
    }
  };
  Sandwich chain;
  for (std::size_t i = qubits.size() - 1; i > 0; --i) chain.folds.push_back({qubits[i], qubits[i - 1]});
  const auto y_count = static_cast<int>(std::ranges::count(rotation.axis, 'Y'));
  const Expr angle = with_sign_of_ys(circuit.angles, y_count, operations[rotation.size / 2].angles[0]);
  change_basis("sx");
  chain.append(circuit, "rz", {qubits.front()}, angle, {});
  change_basis("sxdg");
}

// Each operator has the sign (-1)^(the ones below its mode), and the rightmost acts first.
Excitation fermionic_excitation(const std::vector<int>& from, const std::vector<int>& to) {
  Excitation excitation{from, to};
  std::vector<int> modes = to;
  modes.insert(modes.end(), from.begin(), from.end());
  std::vector<int> ones = from;
  for (std::size_t i = modes.size(); i-- > 0;) {
    excitation.is_negated ^= std::ranges::count_if(ones, [&](int one) { return one < modes[i]; }) % 2 == 1;
    if (std::erase(ones, modes[i]) == 0) ones.push_back(modes[i]);
  }
  std::ranges::sort(modes);
  for (std::size_t end = modes.size(); end > 0; end -= std::min<std::size_t>(end, 2)) {
    for (int mode = end > 1 ? std::max(0, modes[end - 2] + 1) : 0;
         mode < std::min(modes[end - 1], kMaxQubits); ++mode)
      excitation.signs.push_back(mode);
  }
  return excitation;
}

// After CX from the first target, the two states differ in that qubit alone.
void append_excitation(Circuit& circuit, const Excitation& excitation, Expr angle, const Controls& controls) {
  if (excitation.from.empty() || excitation.to.empty())
    reject("an excitation needs qubits to leave and qubits to reach");
  std::vector<int> all = excitation.from;
  for (const auto* more : {&excitation.to, &excitation.signs})
    all.insert(all.end(), more->begin(), more->end());
  require_distinct_qubits(circuit, "an excitation", all, controls);

  const int pivot = excitation.to.front();
  Sandwich sandwich;
  Controls conditions = controls;
  for (const bool is_occupied : {true, false}) {
    for (const int qubit : is_occupied ? excitation.from : excitation.to) {
      if (qubit == pivot) continue;
      sandwich.folds.push_back({pivot, qubit});
      conditions.push_back({qubit, is_occupied});
    }
  }
  for (const int qubit : excitation.signs) sandwich.folds.push_back({qubit, pivot});
  sandwich.append(circuit, "ry", {pivot}, excitation.is_negated ? circuit.angles.scale(-1, angle) : angle,
                  conditions);
}

void append_evolution(Circuit& circuit, const Observable& hamiltonian, std::span<const Expr> times,
                      const Controls& controls, std::span<const int> order) {
  const std::vector<PauliTerm>& terms = hamiltonian.terms;
  if (times.size() != 1 && times.size() != terms.size())
    reject("an evolution of {} takes one time or one for each", counted(terms.size(), "term"));
  const std::vector<bool> clashes = find_clashes(terms);
  Observable rest;
  std::vector<Expr> rest_times;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr time = times[i % times.size()];
    if (clashes[i]) {
      rest.terms.push_back(terms[i]);
      if (times.size() > 1 || rest_times.empty()) rest_times.push_back(time);
    } else {
      append_pauli_rotation(circuit, terms[i].pauli, circuit.angles.scale(2 * terms[i].weight, time),
                            controls, order);
    }
  }
  if (rest.terms.empty()) return;
  Transform evolution = evolution_of(std::move(rest), std::move(rest_times));
  Block block = block_under(controls, {.qubits = evolution.qubits});
  block.name = kExactEvolution;
  const std::size_t first = circuit.operations.size();
  append_quickest(circuit, std::move(evolution), controls);
  circuit.mark_block(first, std::move(block));
}

void append_quickest(Circuit& circuit, Transform transform, const Controls& controls) {
  append_transform(circuit, std::move(transform), controls);
  const Operation whole = circuit.operations.back();
  if (whole.transform->qubits.size() > 2 || why_not_gates(circuit.angles, *whole.transform)) return;
  circuit.operations.pop_back();
  append_as_gates(whole, circuit);
}

}  // namespace qnag
