#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/command.h"
#include "cli/terminal.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"

namespace qnag::cli {
namespace {

using Type = Flag::Type;

// Without --out, since a run never overwrites another.
std::string command_line(const std::vector<std::string>& arguments) {
  std::string line = "qnag";
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == "--out") {
      ++i;
    } else if (!arguments[i].starts_with("--out=")) {
      line += " " + shell_word(arguments[i]);
    }
  }
  return line;
}

Json number_of(std::string_view text, const Flag& flag) {
  if (std::uint64_t whole = 0; !text.empty()) {
    const auto [end, status] = std::from_chars(&text.front(), &text.back() + 1, whole);
    if (status == std::errc() && end == &text.back() + 1) return whole;
  }
  const auto number = parse_number(text);
  if (!number) reject("{} is {}, which is not a number", flag.name, quote(text));
  return *number == std::floor(*number) && std::abs(*number) < 1e18 ? Json(static_cast<std::int64_t>(*number))
                                                                    : Json(*number);
}

Json value_of(const Flag& flag, const std::vector<std::string>& given) {
  if (flag.type == Type::toggle) return true;
  if (flag.type == Type::repeated) return given;
  if (given.back().empty()) reject("{} is empty", flag.name);
  if (flag.type == Type::text) return given.back();
  if (flag.type == Type::number) return number_of(trim(given.back()), flag);
  Json list;
  for (const std::string_view part : split(given.back(), ','))
    list.push_back(flag.type == Type::words ? Json(part) : number_of(part, flag));
  return list;
}

std::vector<Flag> flags_of(const Command& command) {
  return joined({command.flags,
                 {{"--seed", Type::number, "N", "Seeds every random choice (default 0)"},
                  {"--threads", Type::number, "N",
                   "Default: the cores this process may use. It never changes a result"},
                  {"--json", Type::toggle, "", "Print one JSON object in place of the summary"}}});
}

void declare(const Command& command, CLI::App& app) {
  CLI::App& sub = *app.add_subcommand(command.name, command.summary);
  std::string footer = "Examples:";
  for (const std::string& example : command.examples) footer += "\n  " + example;
  sub.footer(footer);
  for (const Flag& flag : flags_of(command)) {
    CLI::Option& option = flag.type == Type::toggle
                              ? *sub.add_flag(flag.name, flag.help)->disable_flag_override()
                              : *sub.add_option(flag.name, flag.help)->type_name(flag.value_name);
    if (flag.type == Type::repeated) option.multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (!flag.name.starts_with('-') && !flag.optional) option.required();
  }
}

Invocation read_flags(const Command& command, const CLI::App& sub) {
  Json values = {{"command", command.name}};
  for (const Flag& flag : flags_of(command)) {
    if (sub.count(flag.name) == 0) continue;
    std::string setting =
        flag.setting.empty() ? flag.name.substr(flag.name.find_first_not_of('-')) : flag.setting;
    std::ranges::replace(setting, '-', '_');
    values[setting] = value_of(flag, sub.get_option(flag.name)->results());
  }
  Invocation invocation{&command};
  invocation.request.json = values.erase("json") > 0;
  if (values.contains("threads")) {
    const Json threads = values["threads"];
    if (!threads.is_number_integer() || threads < 1 || threads > kMostThreads)
      reject("--threads is {}, but must be from 1 to {}", to_text(threads), kMostThreads);
    invocation.threads = threads;
    values.erase("threads");
  }
  invocation.request.settings = settings_from_json(values);
  return invocation;
}

}  // namespace

std::optional<Invocation> parse_arguments(const std::vector<Command>& commands,
                                          std::vector<std::string> arguments) {
  CLI::App app("Trains quantum circuits with Nesterov accelerated gradient.", "qnag");
  app.set_version_flag("--version", "qnag " + version());
  app.footer("Examples:\n  qnag train\n  qnag descend rosenbrock\n  qnag train --help");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  for (const Command& command : commands) declare(command, app);

  const std::string line = command_line(arguments);
  const auto command = std::ranges::find(commands, arguments.empty() ? "" : arguments[0], &Command::name);
  if (command == commands.end() && !arguments.empty() && !arguments[0].starts_with('-')) {
    reject("there is no command {}; qnag --help lists them", quote(arguments[0]));
  }
  // A formula such as -x^2 is no flag.
  for (std::size_t i = 1; i < arguments.size() && arguments[0] == "descend"; ++i) {
    std::string& word = arguments[i];
    if (word.starts_with('-') && !word.starts_with("--") && word != "-h" && arguments[i - 1] != "--out")
      word.insert(0, " ");
  }
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForVersion& request) {
    print(fmt::format("{}\n", request.what()));
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    reject("{}; see qnag {}--help", printable(error.what()),
           command == commands.end() ? "" : command->name + " ");
  }
  if (command == commands.end()) reject("name a command\n\n{}", app.help());
  Invocation invocation = read_flags(*command, *app.get_subcommand(command->name));
  invocation.request.settings.command_line = line;
  return invocation;
}

}  // namespace qnag::cli
