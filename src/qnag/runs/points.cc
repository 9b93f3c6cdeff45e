#include "qnag/runs/points.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/expr/parser.h"
#include "qnag/stored/result_file.h"

namespace qnag {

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
  if (is_result) {
    const std::optional<NamedValues> found = result_from_json(whole, place).best().parameters;
    if (!found) reject("{}: this result has no parameters; a run of train keeps them in model.json", place);
    return point_from_json(named_values(found->names, found->values), names, place);
  }
  const bool has_parameters =
      whole.is_object() && whole.contains("parameters") && whole["parameters"].is_structured();
  const Json& json = has_parameters ? whole["parameters"] : whole;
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

std::vector<Vector> starts_of(const RunOptions& options, const std::vector<std::string>& names,
                              const Vector& usual, const std::function<Vector(Random&)>& random) {
  constexpr std::int64_t kMaxStarts = 100'000;
  if (options.starts < 1 || options.starts > kMaxStarts)
    reject("--starts is {}, but must be from 1 to {}", options.starts, kMaxStarts);
  require_memory(64.0 * static_cast<double>(options.starts) * static_cast<double>(names.size()),
                 "keeping so many starts");
  std::vector<Vector> starts;
  for (std::int64_t k = 0; k < options.starts; ++k) {
    Random stream(options.seed, Purpose::start, k);
    starts.push_back(random(stream));
  }
  if (!options.init.empty()) {
    starts[0] = read_point(options.init, "--init", names, [&] { return starts[0]; });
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

}  // namespace qnag
