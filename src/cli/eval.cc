#include <cmath>

#include "cli/command.h"
#include "cli/terminal.h"

namespace qnag::cli {

namespace {

std::string with_error(const Json& value, const Json& error) {
  const bool known = error.is_number() && std::isfinite(error.get<double>());
  return known ? fmt::format("{:.6g} ± {:.2g}", value.get<double>(), error.get<double>())
               : fmt::format("{:.12g}", value.get<double>());
}

Status run(const Request& request) {
  const Json result = evaluate_circuit(request.settings, request.context);
  if (request.json) {
    print(to_text(result) + "\n");
    return Status::done;
  }
  print(fmt::format("value {}\n", with_error(result["value"], result.value("std_error", Json()))));
  if (!result.contains("gradient")) return Status::done;
  const Json errors = result.value("gradient_std_error", Json::object());
  std::vector<std::vector<std::string>> rows;
  for (const auto& slope : result["gradient"].items())
    rows.push_back({slope.key(), with_error(slope.value(), errors.value(slope.key(), Json()))});
  print("gradient\n" + aligned(rows));
  return Status::done;
}

}  // namespace

Command eval_command() {
  using Type = Flag::Type;
  const std::vector<Flag> own = {
      {"circuit", Type::text, "", "OpenQASM 2 or 3; final measurements are ignored"},
      {"observable", Type::text, "", "One term a line, such as 0.5 X0 Z3"},
      at_flag(),
      {"--gradient", Type::toggle, "", "Also the derivative by each input"},
      explain_flag(),
  };
  return {"eval",
          "Compute an observable's value after a circuit",
          {"qnag eval examples/h2.qasm examples/h2.txt --at zeros --gradient"},
          joined({own, hardware_flags("Shots for each circuit (default: exact)")}),
          run};
}

}  // namespace qnag::cli
