#include "qnag/jobs/settings.h"

#include <limits>
#include <type_traits>
#include <utility>

#include "qnag/base/text.h"

namespace qnag {
namespace {

template <class Settings, class Visit>
void for_each_setting(Settings& s, const Visit& visit) {
  visit("command", s.command);
  visit("command_line", s.command_line);
  visit("table", s.table);
  visit("formula", s.formula);
  visit("circuit", s.circuit);
  visit("observable", s.observable);
  visit("graph", s.graph);
  visit("run", s.run);
  visit("optimizer", s.optimizer);
  visit("lr", s.lr);
  visit("momentum", s.momentum);
  visit("steps", s.steps);
  visit("tolerance", s.tolerance);
  visit("lower", s.lower);
  visit("upper", s.upper);
  visit("init", s.init);
  visit("starts", s.starts);
  visit("trace", s.trace);
  visit("readout", s.readout);
  visit("out", s.out);
  visit("checkpoint_every", s.checkpoint_every);
  visit("seed", s.seed);
  visit("shots", s.shots);
  visit("shot_budget", s.shot_budget);
  visit("noise", s.noise);
  visit("precision", s.precision);
  visit("method", s.method);
  visit("device", s.device);
  visit("explain", s.explain);
  visit("gradient", s.gradient);
  visit("circuit_inputs", s.circuit_inputs);
  visit("label", s.label);
  visit("drop", s.drop);
  visit("keep", s.keep);
  visit("text", s.text);
  visit("case", s.case_rule);
  visit("format", s.format);
  visit("encoding", s.encoding);
  visit("decimal", s.decimal);
  visit("dates", s.dates);
  visit("header", s.header);
  visit("group", s.group);
  visit("weight", s.weight);
  visit("balance", s.balance);
  visit("penalty", s.penalty);
  visit("start_width", s.start_width);
  visit("holdout", s.holdout);
  visit("cv", s.cv);
  visit("batch", s.batch);
  visit("model", s.model);
  visit("regress", s.regress);
  visit("inputs", s.inputs);
  visit("ansatz", s.ansatz);
  visit("qubits", s.qubits);
  visit("layers", s.layers);
}

template <class T>
Json to_value(const T& field) {
  return field;
}
template <class T>
Json to_value(const std::optional<T>& field) {
  return field ? Json(*field) : Json();
}

template <class T>
void from_value(const Json& value, const char* name, T& field) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    if (!value.is_number_integer() ||
        !(value.is_number_unsigned() ? std::in_range<T>(value.get<std::uint64_t>())
                                     : std::in_range<T>(value.get<std::int64_t>()))) {
      reject("{} is {}, but must be a whole number from {} to {}", name, to_text(value),
             std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    }
  }
  try {
    value.get_to(field);
  } catch (const Json::type_error&) {
    reject("{} cannot be {}", name, to_text(value));
  }
}
template <class T>
void from_value(const Json& value, const char* name, std::optional<T>& field) {
  from_value(value, name, field.emplace());
}

}  // namespace

Json settings_to_json(const JobSettings& settings) {
  Json json;
  for_each_setting(settings, [&](const char* name, const auto& field) { json[name] = to_value(field); });
  return json;
}

void require_same_job(const JobSettings& settings, Team& team) {
  if (team.size() == 1) return;
  Json mine = settings_to_json(settings);
  mine.erase("command_line");
  // A run compares what it has read instead.
  const bool is_run =
      settings.command == "train" || settings.command == "minimize" || settings.command == "maxcut";
  for (const char* path : {"table", "circuit", "observable", "graph"}) {
    if (is_run) mine[path] = "";
  }
  const std::vector<std::string> all = team.exchange(to_text(mine));
  const Json first = Json::parse(all[0]);
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    const Json other = Json::parse(all[rank]);
    for (const auto& item : first.items()) {
      if (other.value(item.key(), Json()) == item.value()) continue;
      reject("ranks share one job, but {} is {} on rank 0 and {} on rank {}; start different jobs one by one",
             item.key(), to_text(item.value()), to_text(other.value(item.key(), Json())), rank);
    }
  }
}

JobSettings settings_from_json(const Json& json) {
  JobSettings settings;
  Json unknown = json;
  for_each_setting(settings, [&](const char* name, auto& field) {
    if (unknown.erase(name) > 0 && !json[name].is_null()) from_value(json[name], name, field);
  });
  if (!unknown.empty()) reject("there is no setting {}", quote(unknown.begin().key()));
  return settings;
}

}  // namespace qnag
