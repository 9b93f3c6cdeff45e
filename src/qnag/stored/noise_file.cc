#include "qnag/stored/noise_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "qnag/base/lists.h"
#include "qnag/base/text.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/stored/migrations.h"

namespace qnag {
namespace {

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
  if (number < 0 || number >= kMaxQubits || number != std::floor(number))
    reject("{} is not the number of a qubit", quote(to_text(json)));
  return static_cast<int>(number);
}

double seconds_from(const Json& json, const char* key) {
  if (!json.is_number() || json < 0)
    reject("{} is {}, but must be a number of seconds", key, quote(to_text(json)));
  return json;
}

std::vector<std::string> gate_names(const Json& rule, const char* key, bool are_exact) {
  if (!rule.contains(key)) return {};
  if (rule[key].empty()) reject("{} is empty; leave it out, or name a gate", key);
  auto names = (rule[key].is_string() ? Json::array({rule[key]}) : rule[key]).get<std::vector<std::string>>();
  if (are_exact) return names;
  for (std::string& name : names) {
    name = fold_case(trim(name));
    const std::string bare = name.substr(0, name.find_last_not_of(".,;") + 1);
    if (find_gate(name) == nullptr && find_gate(bare) != nullptr)
      reject("there is no gate {}; write {}", quote(name), quote(bare));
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

// `sizes` says whether the rule is for gates of one qubit, and of two.
void set_effect(const std::string& effect, const Json& value, const std::array<bool, 2>& sizes,
                NoiseRule& rule) {
  if (effect == "duration") rule.durations.fill(seconds_from(value, "duration"));
  for (const int size : {1, 2}) {
    // Each size has its own channel, whose strength may be up to 4/3 on one qubit and 16/15 on two.
    if (effect == "depolarizing" && sizes[size - 1])
      rule.channels[size - 1] = std::make_shared<const Channel>(depolarizing(value, size));
  }
  if (effect == "pauli") rule.set_channel(pauli_channel(value.get<std::map<std::string, double>>()));
  if (effect == "amplitude_damping") rule.set_channel(amplitude_damping(value));
  if (effect == "phase_damping") rule.set_channel(phase_damping(value));
  if (effect == "kraus") rule.set_channel(kraus_channel(value));
  if (effect == "transfer")
    rule.set_channel(
        from_transfer(square_matrix<double>(value, [](const Json& entry) { return entry.get<double>(); })));
  for (const std::size_t i : {0, 1}) {
    if (sizes[i]) continue;
    rule.channels[i] = nullptr;
    rule.durations[i] = 0;
  }
}

// The number of qubits of a standard gate or an event, or 0 for any other name.
std::size_t known_size(const std::string& name, const NoiseRule& rule) {
  return is_event_name(name) ? 1 : standard_gate_qubits(rule.has_exact_names ? name : standard_name(name));
}

// Throws if the rule names a gate, or lists qubits, of a size that its channel does not fit.
void require_sizes_fit(const NoiseRule& rule) {
  const auto require_effect = [&](std::size_t size) {
    if (!rule.is_for_size(size))
      reject("it is for a gate of {}, but its channel or its size is not", counted(size, "qubit"));
  };
  if (!rule.is_for_size(1)) require_effect(2);
  for (const FewQubits& qubits : rule.qubits) require_effect(qubits.size());
  for (const std::string& name : rule.names) {
    const std::size_t size = known_size(name, rule);
    if (size == 0) continue;
    if (size > 2)
      reject(
          "{} has {} qubits, but noise follows only the gates of one and two that it is broken into; name "
          "those",
          name, size);
    require_effect(size);
    if (!rule.qubits.empty() && std::ranges::count(rule.qubits, size, &FewQubits::size) == 0)
      reject("{} has {}, but no entry of qubits lists as many", name, counted(size, "qubit"));
  }
}

void require_can_act(const NoiseRule& rule, const Noise& noise) {
  require_sizes_fit(rule);
  for (const std::string& name : rule.names) {
    if (name.empty()) reject("a gate's name is empty");
    if (name == "barrier" || name == "gphase" || name == "global_phase")
      reject("{} is no gate on a qubit, so no noise can follow it; name id or delay for a qubit that waits",
             name);
    if (contains(rule.except_names, name))
      reject("it both names {} and leaves it out; remove one of the two", quote(name));
    if (name.find_first_of(",+") != std::string::npos && !rule.has_exact_names &&
        known_size(name.substr(0, name.find_first_of(",+")), rule) > 0)
      reject("{} is one name; give several as a list", quote(name));
  }
  for (const FewQubits& qubits : rule.qubits) {
    if (contains(rule.except_qubits, qubits))
      reject("it both lists the qubits [{}] and leaves them out; remove one of the two",
             fmt::join(qubits, ", "));
  }
  const auto relax = [&](const FewQubits& qubits) {
    return std::ranges::any_of(qubits, [&](int qubit) { return noise.of(qubit).relaxation.any(); });
  };
  if (rule.takes_time() && !(rule.qubits.empty() ? noise.relaxes() : std::ranges::any_of(rule.qubits, relax)))
    reject("it gives a gate a duration, but no qubit has a t1 or a t2 to relax by there; give them one");
}

NoiseRule rule_from(const Json& json) {
  const std::vector<std::string> effects = {"depolarizing", "pauli",    "amplitude_damping", "phase_damping",
                                            "kraus",        "transfer", "duration"};
  std::vector<std::string> keys = {"names", "except", "exact_names", "size", "qubits", "except_qubits"};
  keys.insert(keys.end(), effects.begin(), effects.end());
  require_known_keys(json, keys);
  const auto is_given = [&](const std::string& effect) { return json.contains(effect); };
  if (std::ranges::count_if(effects, is_given) != 1)
    reject("it must have just one of {}", quote_list(effects));

  const bool has_exact_names = json.value("exact_names", false);
  NoiseRule rule{gate_names(json, "names", has_exact_names), gate_names(json, "except", false),
                 qubit_tuples(json, "qubits"), qubit_tuples(json, "except_qubits")};
  rule.has_exact_names = has_exact_names;
  const Json size = json.value("size", Json());
  if (!size.is_null() && size != 1 && size != 2)
    reject("size is {}, but must be 1 or 2", quote(to_text(size)));
  const std::string& effect = *std::ranges::find_if(effects, is_given);
  set_effect(effect, json[effect], {size != 2, size != 1}, rule);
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
  own.readout_error =
      readout.is_number() ? ReadoutError{readout, readout} : ReadoutError{readout[0], readout[1]};
  for (const bool one : {false, true}) require_probability(own.readout_error.of(one), "readout");
}

}  // namespace

Noise noise_from_json(const Json& json, const std::string& source) {
  if (json.contains("kind") || json.contains("format")) require_format(json, "noise model", source);
  Noise noise{to_text(json)};
  read_part(source, [&] {
    require_known_keys(
        json, {"kind", "format", "gates", "qubits", "dt", "readout_in_values", "device_gates", "as_written"});
    noise.is_as_written = json.value("as_written", false);
    for (const bool is_own : {false, true}) {
      read_each(json, "qubits", [&](const Json& qubit) {
        if (qubit.contains("index") == is_own) read_qubit(qubit, noise);
      });
    }
    const bool is_checked = !may_have_idle_rules(json);
    read_each(json, "gates", [&](const Json& entry) {
      NoiseRule rule = rule_from(entry);
      if (entry.contains("duration") && entry["duration"] == 0) return;
      if (is_checked) require_can_act(rule, noise);
      noise.rules.push_back(std::move(rule));
    });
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
