#include "qnag/stored/migrations.h"

#include <algorithm>
#include <filesystem>

#include "qnag/circuit/gate_names.h"

namespace qnag {
namespace {

// Marks rates, or a model's JSON, so that the noise lands on the gates that it did in formats 1 and 2.
std::string noise_as_written(const std::string& text) {
  if (!text.starts_with('{')) return text.empty() ? text : text + ",as_written=1";
  Json model = Json::parse(text);
  model["as_written"] = true;
  return to_text(model);
}

// A run must end on the data and the loss that it began with, so what were then the defaults become settings.
void migrate_settings_from_format_1(Json& settings) {
  if (settings.at("command") == "train") settings.update({{"is_literal", true}, {"has_fixed_ridge", true}});
  if (settings["command"] == "maxcut")
    settings.update({{"is_literal", true}, {"format", "edges"}, {"case", "keep"}});
  if (settings["command"] == "minimize" && settings.at("init").get<std::string>().empty())
    settings["init"] = "random";
}

// A named method must now draw the shots itself. In formats 1 and 2 the CPU's methods, except for
// trajectories, could pass them to another method, so qnag chooses one again.
void drop_method_of_shots(Json& settings) {
  const Json shots = settings.value("shots", Json());
  const Json method = settings.value("method", Json());
  const bool has_shots = !shots.is_null() && shots != 0 && shots != Json("");
  if (has_shots && method != "trajectories" && method != "gpu") settings.erase("method");
}

void migrate_settings_from_format_2(Json& settings) {
  if (settings.value("noise", Json()).is_string()) settings["noise"] = noise_as_written(settings["noise"]);
  drop_method_of_shots(settings);
  if (settings.at("command") == "maxcut") settings["loops"] = "ignore";
  if (settings["command"] == "minimize") settings["sorts_orbitals"] = true;
  if (settings["command"] == "minimize" || settings["command"] == "maxcut")
    settings["keeps_deep_defaults"] = true;
  if (settings["command"] != "train") return;
  settings["groups_only_as_asked"] = true;
  // A built-in circuit was stored as a path if a folder had its name.
  if (const Json circuit = settings.value("circuit", Json()); circuit.is_string()) {
    const std::filesystem::path path = circuit.get<std::string>();
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
      settings["circuit"] = path.filename().string();
  }
  if (settings.value("holdout", Json()).is_null() && settings.value("cv", Json()).is_null())
    settings["holdout"] = 0.2;
}

// Format 1 has a bit mask in place of the list.
std::vector<int> qubit_list(const Json& stored) {
  if (stored.is_array()) return stored;
  std::vector<int> qubits;
  for (auto rest = stored.get<Mask>(); rest != 0; rest &= rest - 1) qubits.push_back(std::countr_zero(rest));
  return qubits;
}

// A transform is one operation, but is stored as a gate for each of its angles and one more.
std::size_t operation_of_gate(std::size_t gate, const Json& circuit) {
  std::size_t operation = gate;
  if (!circuit.contains("transforms")) return operation;
  for (const Json& transform : circuit["transforms"]) {
    if (transform.at("first") <= gate) operation -= transform.at("angles").get<std::size_t>();
  }
  return operation;
}

}  // namespace

void migrate_checkpoint(Json& checkpoint) {
  if (checkpoint["format"] == 1) {
    migrate_settings_from_format_1(checkpoint.at("settings"));
    checkpoint["choices"] = Json::object();
  }
  if (checkpoint["format"] <= 2) migrate_settings_from_format_2(checkpoint.at("settings"));
}

void migrate_model(Json& model) {
  if (model["format"] > 2) return;
  model.emplace("class_type", "text");
  for (Json& column : model.at("columns"))
    column.emplace("type", column.contains("categories") ? "text" : "number");
  if (!model.contains("circuit")) return;
  Json& noise = model["circuit"].at("noise");
  if (noise.is_array()) {  // format 1 lists the four rates
    const auto rate = [&](std::size_t i) { return noise.at(i).get<double>(); };
    noise = fmt::format("depolarizing={},depolarizing2={},damping={},readout={}", rate(0), rate(1), rate(2),
                        rate(3));
  }
  if (noise.is_object()) {
    noise["as_written"] = true;
  } else {
    noise = noise_as_written(noise);
  }
}

// `noise_on` has only the outermost blocks of one or two qubits. Each operation of a block has an entry
// [index among the gates, qubits, name], and only its last operation lists any qubits.
Json blocks_from_format_2(const Json& circuit) {
  Json blocks = Json::array();
  std::size_t size = 0;
  for (const Json& entry : circuit.at("noise_on")) {
    ++size;
    const std::vector<int> qubits = qubit_list(entry.at(1));
    if (qubits.empty()) continue;
    const std::string name = entry.size() > 2 ? entry[2].get<std::string>() : "";
    blocks.push_back({operation_of_gate(entry.at(0), circuit), size, qubits, name, "",
                      is_standard_gate(name, qubits.size()), ""});
    size = 0;
  }
  return blocks;
}

Json noise_on_of_format_2(const Circuit& circuit, const std::vector<std::size_t>& places) {
  Json entries = Json::array();
  for (std::size_t end = places.size(); end > 0;) {
    const Block* const block = circuit.operations[--end].block.get();
    if (block == nullptr) continue;
    entries.push_back({places[end], block->qubits, block->name});
    for (std::size_t i = 1; i < block->size; ++i) entries.push_back({places[--end], Json::array(), ""});
  }
  std::reverse(entries.begin(), entries.end());
  return entries;
}

bool may_have_idle_rules(const Json& noise) {
  return noise.value("as_written", false) || noise.value("format", kStoredFormat) <= 2;
}

bool is_result_of_format_2(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  const Json stored = read_json(path);
  return stored.is_object() && stored.value("kind", Json()) == "qnag result" &&
         stored.value("format", Json()) <= 2;
}

Molecule with_start_of_format_2(const Molecule& molecule, bool sorts) {
  const Occupations first = in_first_orbitals(molecule.orbitals(), molecule.electrons(), molecule.spin());
  const Molecule found(molecule.integrals(), seek_diagonal_fock(molecule.integrals(), first));
  return sorts ? found.sorted() : found;
}

}  // namespace qnag
