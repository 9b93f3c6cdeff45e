// Each `name_keys` lists a struct's keys once, for writing and for reading. Later formats only added keys, so
// in an older result their fields keep their defaults.

#include "qnag/stored/result_file.h"

#include <type_traits>

namespace qnag {
namespace {

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;

template <class T>
constexpr bool kHasKeys =
    std::is_same_v<T, StartsSpread> || std::is_same_v<T, TracedStep> || std::is_same_v<T, LeftOutColumn> ||
    std::is_same_v<T, ValidationTrial> || std::is_same_v<T, RunResult>;

// Writes the fields that it is shown into an object, or reads them from one.
class Keys {
 public:
  template <class T>
  static Json write(T& value) {
    if constexpr (kHasKeys<T>) {
      Keys keys;
      name_keys(keys, value);
      return std::move(keys.written_);
    } else if constexpr (kIsList<T>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(write(item));
      return list;
    } else if constexpr (std::is_same_v<T, NamedValues>) {
      return named_values(value.names, value.values);
    } else {
      return value;
    }
  }

  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (kHasKeys<T>) {
      Keys keys;
      keys.stored_ = &json;
      name_keys(keys, value);
    } else if constexpr (kIsList<T>) {
      for (const Json& item : json) read(item, value.emplace_back());
    } else if constexpr (std::is_same_v<T, NamedValues>) {
      for (const auto& item : json.items()) {
        value.names.push_back(item.key());
        read(item.value(), value.values.emplace_back());
      }
    } else if constexpr (std::is_same_v<T, double>) {
      value = json.is_null() ? NAN : json.get<double>();
    } else {
      json.get_to(value);
    }
  }

  template <class T>
  void operator()(const std::string& key, T& field) {
    if (stored_ == nullptr) {
      written_[key] = write(field);
    } else if (stored_->contains(key)) {
      read(stored_->at(key), field);
    }
  }

  template <class T>
  void operator()(const std::string& key, std::optional<T>& field) {
    if (has(key, field)) (*this)(key, *field);
  }

  /// Whether an optional part is there. When reading, it makes the part if the file has this key of it.
  template <class T>
  bool has(const std::string& key, std::optional<T>& part) {
    if (stored_ != nullptr && stored_->contains(key)) part.emplace();
    return part.has_value();
  }

  /// For a key that every format has.
  template <class T>
  void required(const std::string& key, T& field) {
    stored_ == nullptr ? (*this)(key, field) : read(stored_->at(key), field);
  }

  void null_if_empty(const std::string& key, Vector& list) {
    (*this)(key, list);
    if (stored_ == nullptr && list.empty()) written_[key] = nullptr;
  }

 private:
  friend void name_keys(Keys& key, StartsSpread& starts);
  friend void name_keys(Keys& key, TracedStep& step);
  friend void name_keys(Keys& key, LeftOutColumn& column);
  friend void name_keys(Keys& key, ValidationTrial& trial);
  friend void name_keys(Keys& key, RunResult& run);

  const Json* stored_ = nullptr;
  Json written_;
};

void name_keys(Keys& key, StartsSpread& starts) {
  key("values", starts.values);
  key("best", starts.best);
  key("median", starts.median);
  key("worst", starts.worst);
  key("diverged", starts.diverged);
}

void name_keys(Keys& key, TracedStep& step) {
  key("step", step.step);
  key("value", step.value);
  key("point", step.point);
  key("lookahead", step.lookahead);
  key("readout", step.readout);
  key("readout_exact", step.readout_exact);
}

void name_keys(Keys& key, LeftOutColumn& column) {
  key("column", column.column);
  key("reason", column.reason);
}

void name_keys(Keys& key, ValidationTrial& trial) {
  key("penalty", trial.penalty);
  key("start_width", trial.start_width);
  key("loss", trial.loss);
  key("std_error", trial.std_error);
}

void name_keys(Keys& key, TableFacts& table) {
  key("label", table.label);
  key("rows", table.rows);
  key("train_rows", table.train_rows);
  key("test_rows", table.test_rows);
  key("features", table.features);
  key("columns", table.columns);
  key("left_out", table.left_out);
  key("unlabelled_rows", table.unlabelled_rows);
  key("weightless_rows", table.weightless_rows);
  key("copied_rows", table.copied_rows);
  key("repeats_by_nature", table.repeats_by_nature);
  key("filled_cells", table.filled_cells);
  key("groups", table.groups);
}

void name_keys(Keys& key, ModelScores& scores, const std::string& measure) {
  key("train_" + measure, scores.train);
  key("test_" + measure, scores.test);
  key("cv_" + measure, scores.cv);
  key("fold_scores", scores.fold_scores);
  key.null_if_empty(measure + "_interval", scores.interval);
  key("constant_" + measure, scores.constant);
  key("baseline_" + measure, scores.baseline);
  key("classical_" + measure, scores.classical);
  key("classical_parameter_count", scores.classical_parameter_count);
  key("verdicts", scores.verdicts);
  key("confusion", scores.confusion);
  key("recall", scores.recall);
}

void name_keys(Keys& key, TrainResult& training) {
  key("model", training.model);
  name_keys(key, training.table);
  key("parameter_count", training.parameter_count);
  key("penalty", training.penalty);
  key("start_width", training.start_width);
  key("validation", training.validation);
  key("classes", training.classes);
  name_keys(key, training.scores, training.classes ? "accuracy" : "r2");
}

void name_keys(Keys& key, RunResult& run) {
  key.required("optimizer", run.optimizer);
  key.required("value", run.value);
  key("parameters", run.parameters);
  key.required("steps", run.steps);
  key.required("evaluations", run.evaluations);
  key.required("stop_reason", run.stop_reason);
  key("lr", run.lr);
  key("stable_lr", run.stable_lr);
  key("diagnosis", run.diagnosis);
  key("batch", run.batch);
  if (key.has("total_shots", run.shots)) {
    key("std_error", run.shots->std_error);
    key("exact_value", run.shots->exact_value);
    key("total_shots", run.shots->total_shots);
  }
  key("starts", run.starts);
  key("trajectory", run.trajectory);
  key("qubits", run.qubits);
  key("method", run.method);
  key("exactness", run.exactness);
  key("device", run.device);
  key("ground_energy", run.ground_energy);
  key("reachable_energy", run.reachable_energy);
  key("hf_energy", run.hf_energy);
  key("is_hartree_fock", run.is_hartree_fock);
  key("spin_squared", run.spin_squared);
  key("spin_penalty", run.spin_penalty);
  if (key.has("expected_cut", run.cut)) {
    key("expected_cut", run.cut->expected_cut);
    key("optimal_cut", run.cut->optimal_cut);
    key("best_cut", run.cut->best_cut);
    key("partition", run.cut->partition);
  }
  if (key.has("rows", run.training)) name_keys(key, *run.training);
  key.required("finding", run.finding);
}

}  // namespace

Json run_to_json(const RunResult& run) {
  RunResult shown = run;
  return Keys::write(shown);
}

Json result_to_json(const JobResult& result) {
  Json json = {{"kind", "qnag result"}, {"format", kStoredFormat}, {"command", result.command}};
  if (result.runs.size() == 1) {
    json.update(run_to_json(result.best()));
  } else {
    json.update({{"finding", result.finding}, {"best_run", result.best_run}});
    for (const RunResult& run : result.runs) json["runs"].push_back(run_to_json(run));
  }
  json.update({{"seconds", result.seconds}, {"out", result.out.empty() ? Json() : Json(result.out)}});
  return json;
}

JobResult result_from_json(const Json& stored, const std::string& source) {
  require_format(stored, "result", source);
  return read_fields(source, [&] {
    JobResult result{.command = stored.at("command"),
                     .finding = stored.at("finding"),
                     .best_run = stored.value("best_run", std::size_t{0}),
                     .seconds = stored.at("seconds"),
                     .out = stored.at("out").is_null() ? "" : stored["out"]};
    Keys::read(stored.contains("runs") ? stored["runs"] : Json::array({stored}), result.runs);
    if (result.best_run >= result.runs.size()) reject("{}: the file is damaged: it has no best run", source);
    return result;
  });
}

}  // namespace qnag
