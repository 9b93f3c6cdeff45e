#include "qnag/lowering/place_noise.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/composite.h"
#include "qnag/circuit/decompose.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/circuit/synthesis.h"

namespace qnag {
namespace {

using NameSet = std::set<std::string, std::less<>>;

// The names that a model's rules use, and which of a gate's names they know it by.
class Vocabulary {
 public:
  explicit Vocabulary(const Noise& noise) : is_as_written_(noise.is_as_written) {
    for (const NoiseRule& rule : noise.rules) {
      (rule.has_exact_names ? exact_ : covered_).insert(rule.names.begin(), rule.names.end());
      spared_.insert(rule.except_names.begin(), rule.except_names.end());
    }
  }

  [[nodiscard]] NamedGate name(const Block& block) const {
    const std::string folded = fold_case(block.name);
    if (is_as_written_) return {.name = block.label.empty() ? folded : fold_case(block.label)};
    if (!block.is_standard) return name_own_gate(block, folded);
    const std::string standard(standard_name(folded));
    const std::string known = first_used({folded, standard}, synonyms_of(standard)).value_or(standard);
    if (block.label.empty()) return {known, standard, known};
    return {first_used({fold_case(block.label)}).value_or(known), block.label, known};
  }

  [[nodiscard]] bool covers(const NamedGate& gate) const {
    return covered_.contains(gate.name) || exact_.contains(gate.exact_name);
  }
  [[nodiscard]] bool spares(const NamedGate& gate) const { return spared_.contains(gate.name); }

 private:
  // A block of three qubits that happens to be called U is not the gate of that name.
  [[nodiscard]] NamedGate name_own_gate(const Block& block, const std::string& folded) const {
    const std::size_t size = standard_gate_qubits(standard_name(folded));
    const bool is_namesake = size > 0 && size != block.qubits.size();
    const std::string own = is_namesake ? "" : folded;
    const std::string exact = exact_.contains(block.label) ? block.label : is_namesake ? "" : block.name;
    const std::string known =
        first_used({fold_case(block.label), own, std::string(without_copy_number(own))}).value_or(own);
    return {known, exact, folded};
  }

  [[nodiscard]] std::optional<std::string> first_used(std::vector<std::string> names,
                                                      std::span<const std::string_view> others = {}) const {
    names.insert(names.end(), others.begin(), others.end());
    const auto used = std::ranges::find_if(
        names, [&](const std::string& name) { return covered_.contains(name) || spared_.contains(name); });
    return used == names.end() ? std::nullopt : std::optional(*used);
  }

  bool is_as_written_;
  NameSet covered_;
  NameSet exact_;
  NameSet spared_;
};

Block block_of(const Operation& operation) {
  return block_under(operation.controls, {.name = std::string(operation.gate->name),
                                          .qubits = {operation.targets().begin(), operation.targets().end()},
                                          .is_standard = true});
}

// One operation, a block that is one gate, or a Pauli rotation.
struct Unit {
  std::size_t first = 0;
  std::size_t end = 0;
  const Block* block = nullptr;
  std::vector<std::string> within;
};

class Placer {
 public:
  Placer(const Circuit& circuit, const Noise& noise) : circuit_(circuit), noise_(noise), vocabulary_(noise) {
    find_units();
  }

  NoisePlaces place() && {
    places_.circuit = rewrite(circuit_, [&](const Operation& operation, Circuit& out) {
      const auto index = static_cast<std::size_t>(&operation - circuit_.operations.data());
      append(operation, units_.back(), index + 1 == units_.back().end, out);
      if (index + 1 == units_.back().end) units_.pop_back();
    });
    places_.gate_ends.resize(places_.circuit.operations.size(), NoisePlaces::kNoGate);
    return std::move(places_);
  }

 private:
  // From the end, where each block is marked. So the first unit is the last in the list.
  void find_units() {
    std::vector<std::string> within;
    std::vector<std::size_t> their_firsts;
    for (std::size_t end = circuit_.operations.size(); end > 0; end = units_.back().first) {
      for (; !within.empty() && their_firsts.back() >= end; their_firsts.pop_back()) within.pop_back();
      const Block* block = circuit_.operations[end - 1].block.get();
      for (; block != nullptr && !is_unit(*block); block = block->inner.get()) {
        if (note_if_it_matters(*block, within)) their_firsts.push_back(end - block->size);
      }
      units_.push_back({end - (block != nullptr ? block->size : 1), end, block, within});
    }
  }

  [[nodiscard]] bool is_unit(const Block& block) const {
    const bool is_narrow = block.qubits.size() <= 2;
    if (noise_.is_as_written) return is_narrow;
    if (!block.axis.empty() || (block.is_standard && is_narrow)) return true;
    const NamedGate gate = vocabulary_.name(block);
    if (!vocabulary_.covers(gate)) return false;
    if (is_narrow) return true;
    reject(
        "{}: the noise model names {}, which acts on {} qubits, but noise follows only gates of one and two; "
        "name the gates inside it",
        circuit_.source, quote(gate.exact_name), block.qubits.size());
  }

  bool note_if_it_matters(const Block& block, std::vector<std::string>& within) const {
    NamedGate gate = vocabulary_.name(block);
    const bool matters = !noise_.is_as_written && (vocabulary_.spares(gate) || gate.name == kExactEvolution);
    if (matters) within.push_back(std::move(gate.name));
    return matters;
  }

  void append(const Operation& operation, const Unit& unit, bool ends_unit, Circuit& out) {
    const std::size_t first = out.operations.size();
    std::vector<std::string> within = unit.within;
    if (unit.block != nullptr && unit.block->axis.empty()) {
      append_as_gates(operation, out);
      if (!ends_unit || unit.block->qubits.empty()) return;
      if (out.operations.size() == first) out.add("id", {unit.block->qubits.front()});
      return end_gate(out.operations.size() - 1, *unit.block, within);
    }
    if (unit.block != nullptr) {
      if (ends_unit)
        append_textbook_rotation(*unit.block, std::span(circuit_.operations).subspan(unit.first), out);
    } else if (operation.transform) {
      append_transform_as_narrow_gates(operation, out);
    } else {
      if (operation.width() > 2) note_if_it_matters(block_of(operation), within);
      append_narrow_gates(operation, out);
    }
    for (std::size_t i = first; i < out.operations.size(); ++i) {
      if (out.operations[i].width() > 0) end_gate(i, block_of(out.operations[i]), within);
    }
  }

  static void append_transform_as_narrow_gates(const Operation& operation, Circuit& out) {
    const auto first = std::ssize(out.operations);
    append_as_gates(operation, out);
    const std::vector<Operation> gates(out.operations.begin() + first, out.operations.end());
    out.operations.resize(first);
    for (const Operation& gate : gates) append_narrow_gates(gate, out);
  }

  void end_gate(std::size_t operation, const Block& block, const std::vector<std::string>& within) {
    const FewQubits qubits(block.qubits);
    const auto [known, is_new] = numbers_.try_emplace(
        std::tuple(qubits, block.name, block.label, block.is_standard, within), std::ssize(places_.gates));
    if (is_new) {
      NamedGate& gate = places_.gates.emplace_back(vocabulary_.name(block));
      gate.qubits = qubits;
      gate.within = within;
    }
    places_.gate_ends.resize(operation, NoisePlaces::kNoGate);
    places_.gate_ends.push_back(known->second);
  }

  const Circuit& circuit_;
  const Noise& noise_;
  Vocabulary vocabulary_;
  std::vector<Unit> units_;
  std::map<std::tuple<FewQubits, std::string, std::string, bool, std::vector<std::string>>, std::int32_t>
      numbers_;
  NoisePlaces places_;
};

}  // namespace

NoisePlaces place_noise(const Circuit& circuit, const Noise& noise) { return Placer(circuit, noise).place(); }

}  // namespace qnag
