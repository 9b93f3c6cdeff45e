#include "qnag/lowering/lowered.h"

#include <algorithm>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/decompose.h"

namespace qnag {
namespace {

// Under controls, H becomes H times their projector.
std::vector<PauliSum> generator_of(const Operation& operation, const Frame& frame) {
  const Transform& evolution = *operation.transform;
  const StepQubits on = step_qubits(operation, {});
  std::vector<PauliSum> parts(evolution.angles.size());
  std::size_t count = 0;
  for (const auto& [weight, product] : evolution.generator->terms) {
    Pauli pauli;
    for (const auto& [qubit, letter] : product.factors)
      pauli = pauli ^ Pauli::on(letter, evolution.qubits[qubit]);
    PauliSum& part = parts[count++ % parts.size()];
    expand_controls(
        {pauli, {.constant = weight}}, on,
        [&](const PauliRotation& term) { part.terms.push_back({term.angle.constant, term.pauli}); },
        /*with_identity=*/true);
  }
  for (PauliSum& part : parts) part = image_of(part, frame);
  return parts;
}

FramedTransform in_frame(const Circuit& circuit, const Operation& operation, const Frame& frame) {
  FramedTransform framed{operation.transform};
  for (const Expr angle : operation.all_angles()) framed.angles.push_back(circuit.angles.affine(angle));
  const auto add_qubit = [&](int qubit, std::optional<bool> control) {
    framed.qubits.push_back(
        {frame.image(Pauli::on('X', qubit)), frame.image(Pauli::on('Z', qubit)), control});
  };
  for (const int qubit : operation.targets()) add_qubit(qubit, std::nullopt);
  for (const auto& [qubit, value] : operation.controls) add_qubit(qubit, value);
  if (operation.transform->generator) framed.generator = generator_of(operation, frame);
  return framed;
}

// The framings differ only in what they do with these.
bool has_clifford_part(const Rotation& rotation) {
  return quarter_turns(rotation.angle.constant).value_or(0) != 0;
}

std::optional<Lowered> lower_and_add_up(const Circuit& circuit, Framing framing, bool keeps_phase,
                                        bool& leaves_cliffords) {
  Lowered way{framing, Frame(circuit.qubits)};
  for (auto first = circuit.operations.begin();;) {
    const auto end =
        std::find_if(first, circuit.operations.end(), [](const Operation& each) { return each.transform; });
    auto rotations = lower_gates(circuit.angles, {first, end}, framing, way.frame, keeps_phase);
    if (!rotations) return std::nullopt;
    leaves_cliffords = leaves_cliffords || std::ranges::any_of(*rotations, has_clifford_part);
    merge_rotations(*rotations);
    if (end == circuit.operations.end()) {
      way.rotations = std::move(*rotations);
      return way;
    }
    if (end->transform->kind == Transform::Kind::matrix && !way.frame.only_permutes()) return std::nullopt;
    merge_equal_flips(*rotations);
    way.earlier.push_back({std::move(*rotations), in_frame(circuit, *end, way.frame)});
    first = end + 1;
  }
}

// As where each rotation stands between changes of basis. Only a frame that takes those can then win.
bool is_mostly_basis_changes(const Circuit& circuit) {
  std::ptrdiff_t lead = 0;
  for (const Operation& operation : circuit.operations) {
    if (operation.transform) return false;
    const std::string_view name = operation.gate->name;
    const bool changes_basis = name == "h" || name == "s" || name == "sdg" || name == "sx" || name == "sxdg";
    lead += changes_basis && operation.controls.empty() ? 1 : name == "cx" ? 0 : -3;
  }
  return lead > 2 * std::ptrdiff_t{circuit.qubits};
}

std::vector<Lowered> lower_and_add_up(const Circuit& circuit, std::vector<Framing> framings,
                                      std::span<const Output> outputs) {
  const bool keeps_phase = needs_phase(outputs);
  const bool favours_cliffords = framings.size() > 1 && is_mostly_basis_changes(circuit);
  if (favours_cliffords) framings = {Framing::cliffords, Framing::permutations};
  std::vector<Lowered> ways;
  for (const Framing framing : framings) {
    if (keeps_phase && framing != Framing::permutations) continue;
    bool leaves_cliffords = false;
    std::optional<Lowered> way = lower_and_add_up(circuit, framing, keeps_phase, leaves_cliffords);
    if (!way || !(outputs.empty() || way->frame.only_permutes())) continue;
    ways.push_back(std::move(*way));
    if (favours_cliffords || (framing == Framing::permutations && !leaves_cliffords)) break;
  }
  if (ways.empty()) reject("this circuit needs the framing 'permutations'");
  return ways;
}

void keep_what_is_read(Lowered& way, std::span<const Output> outputs) {
  std::vector<PauliSum> seen = way.readouts;
  for (const Output& output : outputs) {
    if (output.kind != Output::Kind::probabilities) return;
    for (const int qubit : output.qubits) {
      if (qubit != Output::kIdle) seen.push_back({{{1, way.frame.image(Pauli::on('Z', qubit)).pauli}}});
    }
  }
  keep_light_cone(way.rotations, seen);
}

std::size_t length_of(const Lowered& way) {
  std::size_t length = way.rotations.size();
  for (const Stretch& stretch : way.earlier) length += stretch.rotations.size();
  return length;
}

}  // namespace

bool needs_phase(std::span<const Output> outputs) {
  return std::ranges::count(outputs, Output::Kind::amplitudes, &Output::kind) > 0;
}

std::vector<Lowered> lower_each_way(const Circuit& circuit, std::span<const PauliSum> readouts,
                                    const std::vector<Framing>& framings, std::span<const Output> outputs) {
  std::vector<Lowered> ways = lower_and_add_up(circuit, framings, outputs);
  for (Lowered& way : ways) {
    for (const PauliSum& readout : readouts) way.readouts.push_back(image_of(readout, way.frame));
    keep_what_is_read(way, outputs);
    if (outputs.empty() && way.earlier.empty())
      use_flip_symmetries(way.rotations, way.readouts, circuit.qubits);
    merge_equal_flips(way.rotations);
  }
  std::ranges::stable_sort(ways, {}, length_of);
  while (length_of(ways.back()) > 8 * length_of(ways.front())) ways.pop_back();
  return ways;
}

std::vector<Lowered> lower_each_way(const Circuit& circuit, const std::vector<Framing>& framings) {
  std::vector<Lowered> ways = lower_and_add_up(circuit, framings, {});
  for (Lowered& way : ways) merge_equal_flips(way.rotations);
  return ways;
}

}  // namespace qnag
