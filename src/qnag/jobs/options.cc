#include "qnag/jobs/options.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/expr/parser.h"
#include "qnag/jobs/model_file.h"
#include "qnag/jobs/result_file.h"
#include "qnag/optimize/rule.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/choose_method.h"

namespace qnag {

namespace embedded {
std::string_view iris_csv();
}

namespace {

// Gives each name its value once, and says which names are unknown or left over.
class NamedPoint {
 public:
  NamedPoint(const std::vector<std::string>& names, std::string place)
      : names_(names), place_(std::move(place)), point_(names.size(), NAN) {
    for (std::size_t i = 0; i < names.size(); ++i) indices_[names[i]] = i;
  }

  void set(std::string_view name, double value) {
    const auto found = indices_.find(name);
    if (found == indices_.end())
      reject("{}: there is no parameter {}; there are {}", place_, quote(name),
             names_.empty() ? "none" : quote_list(names_));
    if (!std::isnan(std::exchange(point_[found->second], value)))
      reject("{}: {} is given twice", place_, quote(name));
  }

  Vector finish() {
    std::vector<std::string> missing;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (std::isnan(point_[i])) missing.push_back(names_[i]);
    }
    if (!missing.empty()) reject("{}: there is no value for {}", place_, quote_list(missing));
    return std::move(point_);
  }

 private:
  const std::vector<std::string>& names_;
  std::string place_;
  Vector point_;
  std::unordered_map<std::string_view, std::size_t> indices_;
};

double number_in(const Json& value, const std::string& place) {
  if (!value.is_number()) reject("{}: {} is not a number", place, quote(to_text(value)));
  return value.get<double>();
}

void flatten(const Json& json, const std::string& place, Vector& numbers) {
  if (!json.is_array()) return numbers.push_back(number_in(json, place));
  for (const Json& item : json) flatten(item, place, numbers);
}

Vector point_from_json(const Json& whole, const std::vector<std::string>& names, const std::string& place) {
  const bool is_result = whole.is_object() && whole.contains("kind") && whole["kind"] == "qnag result";
  const Json& run = is_result ? *read_fields(place, [&] { return &best_run_of(whole); }) : whole;
  const bool has_parameters =
      run.is_object() && run.contains("parameters") && run["parameters"].is_structured();
  if (is_result && !has_parameters)
    reject("{}: this result has no parameters; a run of train keeps them in model.json", place);
  const Json& json = has_parameters ? run["parameters"] : run;
  if (json.is_object()) {
    NamedPoint point(names, place);
    for (const auto& item : json.items()) point.set(item.key(), number_in(item.value(), place));
    return point.finish();
  }
  Vector numbers;
  flatten(json, place, numbers);
  if (numbers.size() != names.size())
    reject("{}: it has {}, but there are {}", place, counted(numbers.size(), "value"),
           counted(names.size(), "parameter"));
  return numbers;
}

// x=2,y=pi/4
Vector point_from_pairs(const std::string& spec, const std::vector<std::string>& names, const char* flag) {
  NamedPoint point(names, flag);
  Lexer lexer(spec, flag, false);
  ExprGraph graph;
  do {
    const Token name = lexer.expect_name("a name, as in x=2,y=1");
    lexer.expect("=");
    const double value =
        graph[parse_expression(lexer, graph, {[](const Token&) { return std::nullopt; }})].value;
    if (!std::isfinite(value)) lexer.fail(name, "its value is not a finite number");
    point.set(name.text, value);
  } while (lexer.accept(",") && lexer.peek().kind != TokenKind::end);
  if (lexer.peek().kind != TokenKind::end) lexer.fail_expected("','");
  return point.finish();
}

}  // namespace

Hardware hardware_of(const JobSettings& settings) {
  const std::string& precision = settings.precision;
  if (!precision.empty() && precision != "double" && precision != "single")
    reject("--precision is {}, but must be double or single", quote(precision));
  Hardware hardware{parse_noise(settings.noise),
                    precision == "single" ? Precision::single : Precision::double_};
  if (!settings.method.empty()) hardware.method = settings.method;
  if (!settings.device.empty()) hardware.device = settings.device;
  require_method_on_device(hardware.method, hardware.device);
  return hardware;
}

std::uint64_t shots_of(const JobSettings& settings, std::uint64_t unset) {
  constexpr std::uint64_t kFirstAutoShots = 4;
  const bool optimizes =
      settings.command != "eval" && settings.command != "sample" && settings.command != "predict";
  if (settings.shots.empty()) return unset;
  if (settings.shots == "auto" && optimizes) return std::max(unset, kFirstAutoShots);
  const double shots = parse_number(settings.shots).value_or(0);
  if (shots < 1 || shots > kMostShots || shots != std::floor(shots)) {
    reject("--shots is {}, but must be a whole number from 1 to 1e12{}", quote(settings.shots),
           optimizes ? ", or auto" : "");
  }
  return static_cast<std::uint64_t>(shots);
}

std::vector<OptimizerSettings> contenders_of(const JobSettings& settings, const OptimizerSettings& defaults) {
  OptimizerSettings shared = defaults;
  shared.momentum = settings.momentum.value_or(defaults.momentum);
  shared.steps = settings.steps.value_or(defaults.steps);
  shared.tolerance = settings.tolerance.value_or(defaults.tolerance);
  shared.seed = settings.seed;
  shared.bounds = {settings.lower, settings.upper};
  shared.growing_shots = shared.shots > 0 && settings.shots == "auto";
  shared.trace = defaults.trace || settings.trace || settings.readout;
  if (const auto budget = settings.shot_budget) {
    if (shared.shots == 0) reject("--shot-budget needs --shots on a circuit");
    if (!(*budget >= 1 && *budget <= 1e18))
      reject("--shot-budget is {}, but must be from 1 to 1e18", *budget);
    shared.shot_budget = static_cast<std::uint64_t>(*budget);
  }

  const std::vector<std::string> names =
      settings.optimizer.empty() ? std::vector{defaults.optimizer} : settings.optimizer;
  const auto require_user = [&](bool given, const char* flag, bool RuleInfo::* uses) {
    if (!given || std::ranges::any_of(names, [&](const std::string& name) { return find_rule(name).*uses; }))
      return;
    std::vector<std::string> users;
    for (const RuleInfo& rule : rule_table()) {
      if (rule.*uses) users.emplace_back(rule.name);
    }
    reject("{} is not used by {}; with --optimizer, choose one of {}", flag, quote_list(names),
           quote_list(users));
  };
  require_user(!settings.lr.empty(), "--lr", &RuleInfo::uses_lr);
  require_user(settings.momentum.has_value(), "--momentum", &RuleInfo::uses_momentum);

  std::vector<OptimizerSettings> contenders;
  for (const std::string& name : names) {
    shared.optimizer = name;
    if (!find_rule(name).uses_lr || settings.lr.empty()) {
      contenders.push_back(shared);
      continue;
    }
    for (const double rate : settings.lr) contenders.emplace_back(shared).lr = rate;
  }
  for (const OptimizerSettings& contender : contenders) check_settings(contender);
  return contenders;
}

Vector read_point(const std::string& spec, const char* flag, const std::vector<std::string>& names,
                  const std::function<Vector()>& random) {
  if (spec == "zeros") return Vector(names.size());
  if (spec == "random") return random();
  if (std::error_code ignored; std::filesystem::exists(spec, ignored))
    return point_from_json(read_json(spec), names, spec);
  if (spec.starts_with('[') || spec.starts_with('{'))
    return point_from_json(parse_json(spec, flag), names, flag);
  if (spec.find('=') != std::string::npos) return point_from_pairs(spec, names, flag);
  if (std::ranges::all_of(split(spec, ','),
                          [](std::string_view part) { return parse_number(part).has_value(); })) {
    Json numbers;
    for (const std::string_view part : split(spec, ',')) numbers.push_back(parse_number(part).value_or(0));
    return point_from_json(numbers, names, flag);
  }
  reject("{} is {}, which is neither a file nor one of zeros, random and x=2,y=1", flag, quote(spec));
}

std::vector<Vector> starts_of(const JobSettings& settings, const std::vector<std::string>& names,
                              const Vector& usual, const std::function<Vector(Random&)>& random) {
  constexpr std::int64_t kMostStarts = 100'000;
  if (settings.starts < 1 || settings.starts > kMostStarts)
    reject("--starts is {}, but must be from 1 to {}", settings.starts, kMostStarts);
  require_memory(64.0 * static_cast<double>(settings.starts) * static_cast<double>(names.size()),
                 "keeping so many starts");
  std::vector<Vector> starts;
  for (std::int64_t k = 0; k < settings.starts; ++k) {
    Random stream(settings.seed, Purpose::start, k);
    starts.push_back(random(stream));
  }
  if (!settings.init.empty()) {
    starts[0] = read_point(settings.init, "--init", names, [&] { return starts[0]; });
  } else if (!usual.empty()) {
    starts[0] = usual;
  }
  return starts;
}

Vector random_point(Random& random, std::size_t size, double reach) {
  Vector point(size);
  for (double& value : point) value = random.uniform(-reach, reach);
  return point;
}

Circuit load_circuit(const JobSettings& settings, const JobContext& context) {
  if (context.circuit != nullptr) return *context.circuit;
  if (const std::string& path = settings.circuit;
      path.ends_with(".json")) {  // as Python stores one in a run folder
    return read_fields(path, [&] { return circuit_from_json(read_json(path), path); });
  }
  QasmProgram program = read_qasm(settings.circuit);
  for (const std::string& warning : program.warnings) context.note("warning: " + warning);
  return std::move(program.circuit);
}

std::optional<bool> header_of(const JobSettings& settings) {
  if (settings.header.empty()) return std::nullopt;
  if (settings.header != "yes" && settings.header != "no")
    reject("--header is {}, but must be yes or no", quote(settings.header));
  return settings.header == "yes";
}

ColumnReader open_table(const JobSettings& settings, CsvOptions options) {
  if (!settings.encoding.empty()) options.encoding = settings.encoding;
  options.header = header_of(settings);
  return {settings.table.empty() ? parse_cells(embedded::iris_csv(), "Iris", options)
                                 : read_cells(settings.table, options),
          CellChoices{settings.decimal, settings.dates}};
}

}  // namespace qnag
