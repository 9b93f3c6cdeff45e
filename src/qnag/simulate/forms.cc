#include "qnag/simulate/forms.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/simulate/final_state.h"

namespace qnag {
namespace {

using Kind = Output::Kind;

struct Derived {
  CircuitTask task;
  std::optional<Recombination> map;  // with none, the numbers are the same
};
using Derivation = std::optional<Derived>;

bool has_target_circuit(const CircuitTask& task) {
  return task.values() != nullptr && std::ranges::any_of(task.values()->outputs, [](const Output& each) {
           return each.target_circuit != nullptr;
         });
}

// New qubits are not measured.
Derivation with_circuit(const CircuitTask& task, std::optional<Circuit> circuit) {
  if (!circuit) return std::nullopt;
  CircuitTask other{std::move(*circuit), task.wanted, task.readout_errors,
                    task.precision,      task.device, task.allowed_error};
  if (auto* const samples = std::get_if<Samples>(&other.wanted)) {
    for (Basis& basis : samples->bases) basis.letters.resize(other.circuit.qubits, 'I');
  }
  return Derived{std::move(other)};
}

// Collects the other task's readouts and outputs, each with the place among the wanted numbers that it adds
// to.
class Recombiner {
 public:
  explicit Recombiner(const CircuitTask& task) : task_(task), other_{.usage = task.values()->usage} {}

  void add(Observable readout, std::size_t to) {
    map_.shares.push_back({other_.readouts.size(), to});
    other_.readouts.push_back(std::move(readout));
  }
  void add(Output output, std::size_t to, double weight = 1) {
    output_shares_.push_back({output_width_, to, output.width(task_.circuit.qubits), weight});
    output_width_ += output_shares_.back().count;
    other_.outputs.push_back(std::move(output));
  }
  void mix(const Recombination::Mixing& mixing) { map_.mixings.push_back(mixing); }

  Derived finish(Circuit circuit, ReadoutErrors errors) {
    const Values& wanted = *task_.values();
    for (Recombination::Share& share : output_shares_) share.from += other_.readouts.size();
    map_.shares.insert(map_.shares.end(), output_shares_.begin(), output_shares_.end());
    map_.row_inputs = wanted.usage.row_inputs;
    map_.wanted = {wanted.readouts.size(), wanted.width(task_.circuit.qubits)};
    map_.other = {other_.readouts.size(), other_.readouts.size() + output_width_};
    return {{std::move(circuit), std::move(other_), std::move(errors), task_.precision, task_.device,
             task_.allowed_error},
            std::move(map_)};
  }

 private:
  const CircuitTask& task_;
  Values other_;
  Recombination map_;
  std::vector<Recombination::Share> output_shares_;
  std::size_t output_width_ = 0;
};

template <int kMinQubits, int kMaxQubits>
Derivation targets_as_amplitudes(const CircuitTask& task) {
  const int qubits = task.circuit.qubits;
  if (!has_target_circuit(task) || qubits < kMinQubits || qubits > kMaxQubits || why_not_pure(task.circuit))
    return std::nullopt;
  Derived derived{task};
  for (Output& output : std::get<Values>(derived.task.wanted).outputs) {
    if (output.target_circuit)
      output.target =
          std::make_shared<const Amplitudes>(final_amplitudes(*std::exchange(output.target_circuit, {}), {}));
  }
  return derived;
}

bool is_one_overlap(const CircuitTask& task) {
  const Values* const wanted = task.values();
  return wanted != nullptr && wanted->readouts.empty() && wanted->outputs.size() == 1 &&
         wanted->has(Kind::fidelity);
}

// If the target is T|s>, the overlap is the probability of s once T is undone. X gates at the target's start
// count as s, so that a conserved count stays conserved. The projector on a bit is (1 +- Z) / 2, which is
// what a readout error of a half makes of Z. So the overlap is the expectation of one misread term.
Derivation undo_target(const CircuitTask& task, const Circuit& written) {
  if (!can_be_gates(written) || written.has_noise()) return std::nullopt;
  const Circuit target = as_gates(written);
  std::vector<bool> is_one(target.qubits);
  std::vector<bool> is_touched(target.qubits);
  std::vector<Operation> gates;
  Circuit circuit = with_channels(task.circuit);
  for (Operation gate : target.operations) {
    if (gate.gate->name == "x" && gate.controls.empty() && !is_touched[gate.qubits[0]]) {
      is_one[gate.qubits[0]].flip();
      continue;
    }
    gate.for_each_qubit([&](int qubit) { is_touched[qubit] = true; });
    for (Expr& angle : std::span(gate.angles).first(gate.gate->angles))
      angle = circuit.angles.constant(target.angles.affine(angle).constant);
    gate.inverse = !gate.inverse;
    gate.block = nullptr;
    gates.push_back(std::move(gate));
  }
  circuit.operations.insert(circuit.operations.end(), gates.rbegin(), gates.rend());
  PauliTerm projector{1};
  ReadoutErrors errors;
  for (int qubit = 0; qubit < target.qubits; ++qubit) {
    projector.pauli.factors.push_back({qubit, 'Z'});
    projector.weight *= is_one[qubit] ? -1 : 1;
    errors.set(qubit, is_one[qubit] ? ReadoutError{0.5, 0} : ReadoutError{0, 0.5});
  }
  Recombiner recombiner(task);
  recombiner.add(Observable{{std::move(projector)}}, 0);
  return recombiner.finish(std::move(circuit), std::move(errors));
}

Derivation undo_target_circuit(const CircuitTask& task) {
  if (!is_one_overlap(task) || !has_target_circuit(task)) return std::nullopt;
  return undo_target(task, *task.values()->outputs[0].target_circuit);
}

Derivation undo_target_amplitudes(const CircuitTask& task) {
  constexpr int kMaxLoadedQubits = 12;
  if (!is_one_overlap(task) || has_target_circuit(task) || task.circuit.qubits > kMaxLoadedQubits)
    return std::nullopt;
  Circuit target(task.circuit.qubits);
  Transform load{.qubits = std::vector<int>(target.qubits), .entries = task.values()->outputs[0].target};
  std::iota(load.qubits.begin(), load.qubits.end(), 0);
  append_transform(target, std::move(load));
  return undo_target(task, target);
}

Derivation transforms_as_gates(const CircuitTask& task) {
  if (!has_transforms(task.circuit) || !can_be_gates(task.circuit)) return std::nullopt;
  return with_circuit(task, as_gates(task.circuit));
}

// Probabilities are the Walsh transform of the expectations of all products of Z.
Derivation outputs_as_readouts(const CircuitTask& task) {
  constexpr std::size_t kMaxReadouts = 1024;
  const Values* const wanted = task.values();
  const auto is_small_table = [&](const Output& output) {
    return (output.kind == Kind::probabilities || output.kind == Kind::paulis) &&
           output.width(0) <= kMaxReadouts;
  };
  if (wanted == nullptr || wanted->outputs.empty() || !std::ranges::all_of(wanted->outputs, is_small_table))
    return std::nullopt;
  Recombiner recombiner(task);
  std::size_t place = 0;
  for (const Observable& readout : wanted->readouts) recombiner.add(readout, place++);
  for (const Output& output : wanted->outputs) {
    const std::string_view letters = output.kind == Kind::paulis ? "IXYZ" : "IZ";
    for (int i = 0; output.kind == Kind::probabilities && i < std::ssize(output.qubits); ++i)
      recombiner.mix({place, output.width(0), i, {0.5, 0.5, 0.5, -0.5}});
    for (std::size_t index = 0; index < output.width(0); ++index) {
      PauliProduct product;
      for (std::size_t digits = index; const int qubit : output.qubits) {
        const char letter = letters[std::exchange(digits, digits / letters.size()) % letters.size()];
        if (qubit != Output::kIdle) product.multiply_by(letter, qubit);
      }
      recombiner.add(Observable{{{1, std::move(product)}}}, place++);
    }
  }
  return recombiner.finish(task.circuit, task.readout_errors);
}

// For the methods that hold a pure state. A term that would become very many is read as one product, and
// probabilities are misread after they have been found.
Derivation readout_errors_apart(const CircuitTask& task) {
  constexpr double kMaxTermsOfOne = 256;
  const Values* const wanted = task.values();
  const ReadoutErrors& errors = task.readout_errors;
  if (wanted == nullptr || !errors.any() || wanted->has(Kind::paulis) || has_target_circuit(task) ||
      !(wanted->has(Kind::probabilities) || are_too_many_as_misread(wanted->readouts, errors)))
    return std::nullopt;
  Recombiner recombiner(task);
  std::size_t place = 0;
  for (const Observable& readout : wanted->readouts) {
    Observable short_terms;
    for (const PauliTerm& term : readout.terms) {
      if (terms_as_misread(term.pauli, errors) <= kMaxTermsOfOne) {
        short_terms.terms.push_back(term);
        continue;
      }
      Output product{Kind::product};
      for (const auto& [qubit, letter] : term.pauli.factors) {
        product.qubits.push_back(qubit);
        product.factors.push_back({letter, errors[qubit].offset(), errors[qubit].scale()});
      }
      recombiner.add(std::move(product), place, term.weight);
    }
    recombiner.add(as_misread(short_terms, errors), place++);
  }
  for (const Output& output : wanted->outputs) {
    const std::size_t width = output.width(task.circuit.qubits);
    for (int i = 0; output.kind == Kind::probabilities && i < std::ssize(output.qubits); ++i) {
      const auto [of_zero, of_one] =
          output.qubits[i] == Output::kIdle ? ReadoutError() : errors[output.qubits[i]];
      recombiner.mix({place, width, i, {1 - of_zero, of_one, of_zero, 1 - of_one}});
    }
    recombiner.add(output, std::exchange(place, place + width));
  }
  return recombiner.finish(task.circuit, {});
}

bool may_add_qubits(const CircuitTask& task) {
  const Values* const wanted = task.values();
  return wanted != nullptr ? !wanted->has(Kind::amplitudes) && !wanted->has(Kind::fidelity)
                           : task.samples() != nullptr && !task.wants_counts();
}

Derivation deferring_measurements(const CircuitTask& task) {
  if (!may_add_qubits(task) || !why_not_pure(task.circuit)) return std::nullopt;
  return with_circuit(task, deferred(task.circuit));
}

Derivation purifying_channels(const CircuitTask& task) {
  constexpr int kMaxPurifiedQubits = 24;
  if (task.values() == nullptr || !may_add_qubits(task) || !has_other_noise(task.circuit))
    return std::nullopt;
  return with_circuit(task, purified(task.circuit, kMaxPurifiedQubits));
}

struct Rule {
  Derivation (*derive)(const CircuitTask&);
  int round;
};

// Each also applies to the forms that those above it have made.
constexpr std::array kRules = {
    Rule{targets_as_amplitudes<0, 20>, 0}, Rule{targets_as_amplitudes<21, 28>, 2},
    Rule{undo_target_circuit, 0},          Rule{undo_target_amplitudes, 2},
    Rule{transforms_as_gates, 2},          Rule{outputs_as_readouts, 1},
    Rule{readout_errors_apart, 0},         Rule{deferring_measurements, 0},
    Rule{purifying_channels, 1},
};

}  // namespace

Program Form::for_wanted_task(Program program) const {
  program.task = task;
  for (const auto& map : std::views::reverse(maps)) {
    program.evaluator = [other = std::move(program.evaluator), map] { return recombined(other(), *map); };
    program.cost.rows_at_once = std::min(program.cost.rows_at_once, kBlockRows);
  }
  return program;
}

std::vector<Form> Forms::next() {
  const std::size_t first_new = round_ == 0 ? 0 : made_.size();
  for (const Rule& rule : kRules) {
    // A rule of an earlier round runs only on this round's new forms.
    for (std::size_t i = rule.round < round_ ? first_new : 0, end = made_.size();
         i < end && rule.round <= round_; ++i) {
      Derivation derived = rule.derive(*made_[i].task);
      if (!derived) continue;
      Form form{std::make_shared<const CircuitTask>(std::move(derived->task)), made_[i].maps};
      if (derived->map) form.maps.push_back(std::make_shared<const Recombination>(std::move(*derived->map)));
      made_.push_back(std::move(form));
    }
  }
  ++round_;
  std::vector<Form> offered;
  std::ranges::copy_if(std::span(made_).subspan(first_new), std::back_inserter(offered),
                       [](const Form& form) { return !has_target_circuit(*form.task); });
  return offered;
}

}  // namespace qnag
