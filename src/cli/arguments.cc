#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command.h"
#include "cli/terminal.h"
#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/jobs/jobs.h"

namespace qnag::cli {
namespace {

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

Options flags_of(const Command& command, Call& call) {
  Options flags = command.options;
  std::erase_if(flags, [](const Option& option) { return option.help.empty(); });
  if (std::ranges::count(flags, "--seed", &Option::flag) == 0) flags.push_back(seed_option(call.unused_seed));
  flags.push_back({"--threads", &call.threads, "N",
                   "Default: the cores this process may use. It never changes a result"});
  flags.push_back({"--json", &call.json, "", "Print one JSON object in place of the summary"});
  return flags;
}

void declare(const Command& command, Call& call, CLI::App& app) {
  CLI::App& sub = *app.add_subcommand(command.name, command.summary);
  std::string footer = "Examples:";
  for (const std::string& example : command.examples) footer += "\n  " + example;
  sub.footer(footer);
  for (const Option& flag : flags_of(command, call)) {
    CLI::Option& option = std::holds_alternative<bool*>(flag.field)
                              ? *sub.add_flag(flag.flag, flag.help)->disable_flag_override()
                              : *sub.add_option(flag.flag, flag.help)->type_name(flag.value_name);
    if (flag.trait == Option::kRepeatable) option.multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (flag.trait == Option::kRequired) option.required();
  }
}

void read_flags(const Command& command, const CLI::App& sub, const std::string& line, Call& call) {
  for (const Option& flag : flags_of(command, call)) {
    if (sub.count(flag.flag) > 0) flag.read_words(sub.get_option(flag.flag)->results());
  }
  for (const Option& option : command.options) {
    if (option.flag == "command_line") option.read_words({line});
  }
  if (call.threads && (*call.threads < 1 || *call.threads > kMaxThreads))
    reject("--threads is {}, but must be from 1 to {}", *call.threads, kMaxThreads);
}

}  // namespace

const Command* parse_arguments(const std::vector<Command>& commands, std::vector<std::string> arguments,
                               Call& call) {
  CLI::App app("Trains quantum circuits with Nesterov accelerated gradient.", "qnag");
  app.set_version_flag("--version", "qnag " + version());
  app.footer("Examples:\n  qnag train\n  qnag descend rosenbrock\n  qnag train --help");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  for (const Command& command : commands) declare(command, call, app);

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
    return nullptr;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    reject("{}; see qnag {}--help", printable(error.what()),
           command == commands.end() ? "" : command->name + " ");
  }
  if (command == commands.end()) reject("name a command\n\n{}", app.help());
  read_flags(*command, *app.get_subcommand(command->name), line, call);
  return &*command;
}

}  // namespace qnag::cli
