#include "qnag/runs/noise_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "qnag/base/text.h"

namespace qnag {
namespace {

constexpr int kNoiseFormat = 2;

// A mistyped key would otherwise leave its noise out.
void require_known_keys(const Json& object, const std::vector<std::string>& known) {
  if (!object.is_object())
    reject("it must be an object, with keys among {}", quote_list(known, known.size()));
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) == 0)
      reject("{} is not a key here; those are {}", quote(item.key()), quote_list(known, known.size()));
  }
}

// Runs `read`, and puts the place before its errors.
template <class Read>
void read_part(const std::string& place, const Read& read) {
  try {
    read();
  } catch (const InputError& error) {
    reject("{}: {}", place, error.what());
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    reject("{}: {}", place, cause.substr(cause.find("] ") + 2));
  }
}

template <class Read>
void read_each(const Json& model, const char* key, const Read& read) {
  if (!model.contains(key)) return;
  if (!model[key].is_array()) reject("{} must be a list", key);
  for (std::size_t i = 0; i < model[key].size(); ++i)
    read_part(fmt::format("{}[{}]", key, i), [&] { read(model[key][i]); });
}

int qubit_number(const Json& json) {
  const double number = json.is_number() ? json.get<double>() : -1;
  if (number < 0 || number >= kMostQubits || number != std::floor(number))
    reject("{} is not the number of a qubit", quote(to_text(json)));
  return static_cast<int>(number);
}

double seconds_from(const Json& json, const char* key) {
  if (!json.is_number() || json < 0)
    reject("{} is {}, but must be a number of seconds", key, quote(to_text(json)));
  return json;
}

std::vector<std::string> gate_names(const Json& rule, const char* key) {
  if (!rule.contains(key)) return {};
  if (rule[key].empty()) reject("{} is empty; leave it out, or name a gate", key);
  auto names = (rule[key].is_string() ? Json::array({rule[key]}) : rule[key]).get<std::vector<std::string>>();
  for (std::string& name : names) {
    const Gate* const gate = find_gate(name = fold_case(trim(name)));
    const std::string bare = name.substr(0, name.find_last_not_of(".,;") + 1);
    if (gate == nullptr && find_gate(bare) != nullptr)
      reject("there is no gate {}; write {}", quote(name), quote(bare));
    if (gate != nullptr && gate->qubits() > 2)
      reject("{} has {} qubits, but noise follows only the gates of one and two that it is broken into", name,
             gate->qubits());
  }
  return names;
}

std::vector<FewQubits> qubit_tuples(const Json& rule, const char* key) {
  std::vector<FewQubits> tuples;
  if (rule.contains(key) && rule[key].empty())
    reject("{} is empty; leave it out, or name a gate's qubits", key);
  read_each(rule, key, [&](const Json& tuple) {
    if (!tuple.is_array() || tuple.empty() || tuple.size() > 2 || (tuple.size() == 2 && tuple[0] == tuple[1]))
      reject("it must list the one or two qubits of a gate, as in [[0], [1]] or [[0, 1]]");
    FewQubits& qubits = tuples.emplace_back();
    for (const Json& qubit : tuple) qubits.push_back(qubit_number(qubit));
  });
  return tuples;
}

template <class Entry, class ReadEntry>
std::vector<Entry> square_matrix(const Json& rows, const ReadEntry& read_entry) {
  std::vector<Entry> entries;
  for (const Json& row : rows) {
    if (!row.is_array() || row.size() != rows.size()) reject("a matrix must be a list of rows, and square");
    for (const Json& entry : row) entries.push_back(read_entry(entry));
  }
  return entries;
}

Channel kraus_channel(const Json& matrices) {
  std::vector<KrausOperator> operators;
  for (const Json& matrix : matrices) {
    operators.push_back(square_matrix<std::complex<double>>(matrix, [](const Json& entry) {
      if (entry.is_array() && entry.size() != 2)
        reject("a complex number must be [real part, imaginary part]");
      return entry.is_array() ? std::complex<double>(entry[0], entry[1]) : entry.get<double>();
    }));
  }
  return from_kraus(operators);
}

// Of a gate that is not the user's own, or else 0.
std::size_t known_size(const std::string& name) {
  if (const Gate* const gate = find_gate(name)) return gate->qubits();
  return name == "measure" || name == "reset" || name == "delay" ? 1 : 0;
}

// A rule must not pass over a gate that it names.
void require_sizes_fit(const NoiseRule& rule, const std::array<bool, 2>& has_effect) {
  const auto require_effect = [&](std::size_t size) {
    if (!has_effect[size - 1])
      reject("it is for a gate of {}, but its channel or its size is not", counted(size, "qubit"));
  };
  if (!has_effect[0]) require_effect(2);
  for (const FewQubits& qubits : rule.qubits) require_effect(qubits.size());
  for (const std::string& name : rule.names) {
    const std::size_t size = known_size(name);
    if (size == 0) continue;
    require_effect(size);
    if (!rule.qubits.empty() && std::ranges::count(rule.qubits, size, &FewQubits::size) == 0)
      reject("{} has {}, but no entry of qubits lists as many", name, counted(size, "qubit"));
  }
}

void set_effect(const std::string& effect, const Json& value, bool may_be_on_one, NoiseRule& rule) {
  if (effect == "duration") rule.durations.fill(seconds_from(value, "duration"));
  if (effect == "depolarizing") rule.set_channel(depolarizing(value, 2));
  if (effect == "depolarizing" && may_be_on_one)
    rule.channels[0] = std::make_shared<const Channel>(depolarizing(value, 1));
  if (effect == "pauli") rule.set_channel(pauli_channel(value.get<std::map<std::string, double>>()));
  if (effect == "amplitude_damping") rule.set_channel(amplitude_damping(value));
  if (effect == "phase_damping") rule.set_channel(phase_damping(value));
  if (effect == "kraus") rule.set_channel(kraus_channel(value));
  if (effect == "transfer")
    rule.set_channel(
        from_transfer(square_matrix<double>(value, [](const Json& entry) { return entry.get<double>(); })));
}

NoiseRule rule_from(const Json& json) {
  const std::vector<std::string> effects = {"depolarizing", "pauli",    "amplitude_damping", "phase_damping",
                                            "kraus",        "transfer", "duration"};
  std::vector<std::string> keys = {"names", "except", "size", "qubits", "except_qubits"};
  keys.insert(keys.end(), effects.begin(), effects.end());
  require_known_keys(json, keys);
  const auto is_given = [&](const std::string& effect) { return json.contains(effect); };
  if (std::ranges::count_if(effects, is_given) != 1)
    reject("it must have just one of {}", quote_list(effects));

  NoiseRule rule{gate_names(json, "names"), gate_names(json, "except"), qubit_tuples(json, "qubits"),
                 qubit_tuples(json, "except_qubits")};
  const Json size = json.value("size", Json());
  if (!size.is_null() && size != 1 && size != 2)
    reject("size is {}, but must be 1 or 2", quote(to_text(size)));
  const std::string& effect = *std::ranges::find_if(effects, is_given);
  set_effect(effect, json[effect], size != 2, rule);
  if (!size.is_null()) {
    rule.channels[size == 1 ? 1 : 0] = nullptr;
    rule.durations[size == 1 ? 1 : 0] = 0;
  }
  const auto has_effect = [&](std::size_t on) {
    return effect == "duration" ? size.is_null() || size == on : rule.channels[on - 1] != nullptr;
  };
  require_sizes_fit(rule, {has_effect(1), has_effect(2)});
  return rule;
}

// What an entry leaves out stays as it was.
void read_qubit(const Json& json, Noise& noise) {
  require_known_keys(json, {"index", "t1", "t2", "excited", "readout"});
  QubitNoise& own =
      json.contains("index")
          ? noise.qubits.try_emplace(qubit_number(json["index"]), noise.usual_qubit).first->second
          : noise.usual_qubit;
  Relaxation& relaxation = own.relaxation;
  if (json.contains("t1")) relaxation.t1 = seconds_from(json["t1"], "t1");
  if (json.contains("t1")) relaxation.t2 = 2 * relaxation.t1;
  if (json.contains("t2")) relaxation.t2 = seconds_from(json["t2"], "t2");
  relaxation.excited = json.value("excited", relaxation.excited);
  relaxation.check();
  if (!json.contains("readout")) return;
  const Json& readout = json["readout"];
  if (!readout.is_number() && !(readout.is_array() && readout.size() == 2))
    reject("readout must be a probability, or those of misreading 0 and of misreading 1");
  own.misreading = readout.is_number() ? Misreading{readout, readout} : Misreading{readout[0], readout[1]};
  for (const bool one : {false, true}) require_probability(own.misreading.of(one), "readout");
}

}  // namespace

Noise noise_from_json(const Json& json, const std::string& source) {
  if (json.contains("kind") || json.contains("format"))
    require_format(json, "noise model", kNoiseFormat, source);
  Noise noise{to_text(json)};
  read_part(source, [&] {
    require_known_keys(json,
                       {"kind", "format", "gates", "qubits", "dt", "readout_in_values", "device_gates"});
    read_each(json, "gates", [&](const Json& rule) { noise.rules.push_back(rule_from(rule)); });
    for (const bool is_own : {false, true}) {
      read_each(json, "qubits", [&](const Json& qubit) {
        if (qubit.contains("index") == is_own) read_qubit(qubit, noise);
      });
    }
    const auto relaxes = [](const auto& entry) { return entry.second.relaxation.any(); };
    const auto takes_time = [](const NoiseRule& rule) { return rule.durations[0] + rule.durations[1] > 0; };
    if (std::ranges::any_of(noise.rules, takes_time) && !noise.usual_qubit.relaxation.any() &&
        std::ranges::none_of(noise.qubits, relaxes))
      reject("a gate has a duration, but no qubit has a t1 or a t2 to relax by");
    if (json.contains("dt")) noise.dt = seconds_from(json["dt"], "dt");
    noise.misreads_values = json.value("readout_in_values", true);
    noise.device_gates = json.value("device_gates", std::vector<std::string>());
  });
  return noise;
}

Noise read_noise(const std::string& given) {
  if (trim(given).starts_with('{'))
    return noise_from_json(parse_json(given, "the noise model"), "the noise model");
  std::error_code ignored;
  const bool is_file = given.ends_with(".json") || std::filesystem::exists(given, ignored);
  return is_file ? noise_from_json(read_json(given), given) : parse_rates(given);
}

}  // namespace qnag
