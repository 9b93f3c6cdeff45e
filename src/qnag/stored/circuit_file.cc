// The gates are stored as OpenQASM. Other keys hold what it cannot: the inputs' exact names, the blocks and
// the transforms. In a transform's place the OpenQASM has a `gphase` for each angle, and then an `id`.

#include "qnag/stored/circuit_file.h"

#include <algorithm>
#include <set>

#include "qnag/circuit/decompose.h"
#include "qnag/qasm/qasm.h"
#include "qnag/stored/migrations.h"

namespace qnag {
namespace {

Json transform_to_json(const Operation& operation, std::size_t first) {
  const Transform& transform = *operation.transform;
  Json json = {{"kind", transform.name()},
               {"first", first},
               {"angles", transform.angles.size()},
               {"qubits", transform.qubits},
               {"controls", operation.controls_with(true)},
               {"zero_controls", operation.controls_with(false)}};
  if (transform.array >= 0) json["array"] = transform.array;
  if (transform.entries) json["entries"] = amplitudes_to_json(*transform.entries);
  for (std::size_t i = 0; transform.generator && i < transform.generator->terms.size(); ++i)
    json["terms"].push_back(print_observable({{transform.generator->terms[i]}}));
  return json;
}

void append_stored_transform(const Json& json, std::vector<Expr> angles, Circuit& circuit,
                             const std::string& source) {
  const auto* const name = std::ranges::find(Transform::kNames, json.at("kind").get<std::string>());
  const auto kind = static_cast<Transform::Kind>(name - Transform::kNames.begin());
  if (name == Transform::kNames.end() || json.contains("terms") != (kind == Transform::Kind::evolution))
    reject("{}: the file is damaged: a transform is of no known kind", source);
  Transform transform{kind, json.at("qubits"), std::move(angles), nullptr, nullptr, json.value("array", -1)};
  if (json.contains("entries")) transform.entries = amplitudes_from_json(json["entries"]);
  if (json.contains("terms")) {
    Observable generator;
    for (const Json& term : json["terms"])
      generator.terms.push_back(parse_observable(term.get<std::string>(), source).terms.at(0));
    transform.generator = std::make_shared<const Observable>(std::move(generator));
  }
  Controls controls;
  for (const int qubit : json.at("controls")) controls.push_back({qubit, true});
  for (const int qubit : json.at("zero_controls")) controls.push_back({qubit, false});
  append_transform(circuit, std::move(transform), controls);
}

Circuit with_stored_transforms(const Circuit& circuit, const Json& transforms, const std::string& source) {
  auto next = transforms.begin();
  std::size_t index = 0;
  std::vector<Expr> angles;
  Circuit whole = rewrite(circuit, [&](const Operation& operation, Circuit& out) {
    const bool is_placeholder = next != transforms.end() && index >= next->at("first").get<std::size_t>();
    ++index;
    if (!is_placeholder) return out.operations.push_back(operation);
    if (angles.size() < next->at("angles").get<std::size_t>()) return angles.push_back(operation.angles[0]);
    append_stored_transform(*next++, std::exchange(angles, {}), out, source);
  });
  if (next != transforms.end())
    reject("{}: the file is damaged: a transform has no place in the circuit", source);
  return whole;
}

bool is_within(const Block& block, std::size_t last, const Circuit& circuit) {
  const std::set<int> qubits(block.qubits.begin(), block.qubits.end());
  const std::size_t inner_size = last < circuit.operations.size() && circuit.operations[last].block
                                     ? circuit.operations[last].block->size
                                     : 1;
  return last < circuit.operations.size() && block.size >= inner_size && block.size <= last + 1 &&
         qubits.size() == block.qubits.size() &&
         (qubits.empty() || (*qubits.begin() >= 0 && *qubits.rbegin() < circuit.qubits)) &&
         (block.axis.empty() || block.axis.size() == qubits.size());
}

void restore_block(Block block, std::size_t last, Circuit& circuit, const std::string& source) {
  if (!is_within(block, last, circuit))
    reject("{}: the file is damaged: a block has a gate or a qubit that is not there", source);
  block.inner = std::move(circuit.operations[last].block);
  circuit.operations[last].block = std::make_shared<const Block>(std::move(block));
}

// Each is [last operation, size, qubits, name, label, is standard, axis], and comes after those inside it.
Json blocks_to_json(const Circuit& circuit) {
  Json blocks = Json::array();
  for (std::size_t last = 0; last < circuit.operations.size(); ++last) {
    const auto first = static_cast<std::ptrdiff_t>(blocks.size());
    for (const Block* block = circuit.operations[last].block.get(); block != nullptr;
         block = block->inner.get())
      blocks.push_back(
          {last, block->size, block->qubits, block->name, block->label, block->is_standard, block->axis});
    std::reverse(blocks.begin() + first, blocks.end());
  }
  return blocks;
}

// For a fingerprint the blocks are written as in format 2, so that the hashes in older checkpoints still
// match.
Json to_json(const Circuit& circuit, bool is_for_fingerprint) {
  Json transforms;
  std::vector<std::size_t> places;
  const Circuit gates = rewrite(circuit, [&](const Operation& operation, Circuit& out) {
    if (operation.transform) {
      transforms.push_back(transform_to_json(operation, out.operations.size()));
      for (const Expr angle : operation.all_angles()) out.add("gphase", {}, {angle});
      out.add("id", {0});
    } else {
      out.operations.push_back(operation);
    }
    places.push_back(out.operations.size() - 1);
  });
  Json json = {{"qasm", write_qasm(gates, QasmUse::storing)}, {"inputs", gates.inputs}};
  if (is_for_fingerprint) {
    json["noise_on"] = noise_on_of_format_2(circuit, places);
  } else {
    json["blocks"] = blocks_to_json(circuit);
  }
  if (!transforms.empty()) json["transforms"] = std::move(transforms);
  return json;
}

}  // namespace

Json amplitudes_to_json(const Amplitudes& amplitudes) {
  Json pairs = Json::array();
  for (const Amplitude entry : amplitudes) pairs.push_back({entry.real(), entry.imag()});
  return pairs;
}

std::shared_ptr<const Amplitudes> amplitudes_from_json(const Json& pairs) {
  Amplitudes amplitudes;
  for (const Json& entry : pairs) amplitudes.emplace_back(entry.at(0), entry.at(1));
  return std::make_shared<const Amplitudes>(std::move(amplitudes));
}

Json circuit_to_json(const Circuit& circuit) { return to_json(circuit, false); }

Circuit circuit_from_json(const Json& json, const std::string& source) {
  Circuit circuit = parse_qasm(json.at("qasm").get<std::string>(), source).circuit;
  if (json.at("inputs").size() != circuit.inputs.size())
    reject("{}: the file is damaged: the circuit's inputs do not match their names", source);
  json["inputs"].get_to(circuit.inputs);
  if (json.contains("transforms")) circuit = with_stored_transforms(circuit, json["transforms"], source);
  for (const Json& block : json.contains("blocks") ? json["blocks"] : blocks_from_format_2(json)) {
    restore_block({block.at(3), block.at(4), block.at(2), block.at(5), block.at(6), block.at(1)}, block.at(0),
                  circuit, source);
  }
  return circuit;
}

std::string fingerprinted_text(const Circuit& circuit) {
  return has_transforms(circuit) ? to_text(to_json(circuit, true))
                                 : write_qasm(circuit, QasmUse::fingerprinting);
}

}  // namespace qnag
