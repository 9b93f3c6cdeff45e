// OpenQASM holds the gates. It keeps neither every name, nor which gates were written as one, nor transforms.
// In a transform's place it has a `gphase` for each angle, and then an `id`.

#include "qnag/runs/circuit_file.h"

#include <algorithm>

#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"
#include "qnag/qasm/qasm.h"

namespace qnag {
namespace {

// Format 1 has a mask in place of the list.
std::vector<int> qubit_list(const Json& stored) {
  if (stored.is_array()) return stored;
  std::vector<int> qubits;
  for (auto rest = stored.get<Mask>(); rest != 0; rest &= rest - 1) qubits.push_back(std::countr_zero(rest));
  return qubits;
}

Json transform_to_json(const Operation& operation, std::size_t first) {
  const Transform& transform = *operation.transform;
  Json json = {{"kind", transform.name()},
               {"first", first},
               {"angles", transform.angles.size()},
               {"qubits", transform.qubits},
               {"controls", operation.controls_with(true)},
               {"zero_controls", operation.controls_with(false)}};
  if (transform.array >= 0) json["array"] = transform.array;
  if (transform.entries) {
    json["entries"] = Json::array();
    for (const Amplitude entry : *transform.entries) json["entries"].push_back({entry.real(), entry.imag()});
  }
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
  if (json.contains("entries")) {
    Amplitudes entries;
    for (const Json& entry : json["entries"]) entries.emplace_back(entry.at(0), entry.at(1));
    transform.entries = std::make_shared<const Amplitudes>(std::move(entries));
  }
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
    out.operations.back().written = operation.written;
  });
  if (next != transforms.end())
    reject("{}: the file is damaged: a transform has no place in the circuit", source);
  return whole;
}

}  // namespace

Json circuit_to_json(const Circuit& circuit) {
  Json transforms;
  const Circuit gates = rewrite(circuit, [&](const Operation& operation, Circuit& out) {
    if (!operation.transform) return out.operations.push_back(operation);
    transforms.push_back(transform_to_json(operation, out.operations.size()));
    for (const Expr angle : operation.all_angles()) out.add("gphase", {}, {angle});
    out.add("id", {0}).written = operation.written;
  });
  Json json = {
      {"qasm", write_qasm(gates, QasmUse::storing)}, {"inputs", gates.inputs}, {"noise_on", Json::array()}};
  for (std::size_t i = 0; i < gates.operations.size(); ++i) {
    if (const auto& gate = gates.operations[i].written)
      json["noise_on"].push_back({i, std::vector(gate->qubits.begin(), gate->qubits.end()), gate->name});
  }
  if (!transforms.empty()) json["transforms"] = std::move(transforms);
  return json;
}

Circuit circuit_from_json(const Json& json, const std::string& source) {
  Circuit circuit = parse_qasm(json.at("qasm").get<std::string>(), source).circuit;
  if (json.at("inputs").size() != circuit.inputs.size())
    reject("{}: the file is damaged: the circuit's inputs do not match their names", source);
  json["inputs"].get_to(circuit.inputs);
  for (const Json& mark : json.at("noise_on")) {
    const auto index = mark.at(0).get<std::size_t>();
    const std::vector<int> qubits = qubit_list(mark.at(1));
    if (index >= circuit.operations.size() || qubits.size() > 2 ||
        std::ranges::adjacent_find(qubits) != qubits.end() ||
        std::ranges::any_of(qubits, [&](int qubit) { return qubit < 0 || qubit >= circuit.qubits; })) {
      reject("{}: the file is damaged: noise_on names a gate or a qubit that is not there", source);
    }
    circuit.operations[index].written = std::make_shared<const WrittenGate>(
        WrittenGate{mark.size() > 2 ? mark[2].get<std::string>() : "", FewQubits(qubits)});
  }
  if (!json.contains("transforms")) return circuit;
  return with_stored_transforms(circuit, json["transforms"], source);
}

std::string fingerprinted_text(const Circuit& circuit) {
  return has_transforms(circuit) ? to_text(circuit_to_json(circuit))
                                 : write_qasm(circuit, QasmUse::fingerprinting);
}

}  // namespace qnag
