#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "qnag/commands/option.h"
#include "qnag/runs/context.h"

namespace qnag::cli {

/// What every command is given besides its request.
struct Call {
  JobContext context;
  bool json = false;
  std::optional<int> threads;
  std::uint64_t unused_seed = 0;  ///< every command takes --seed
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  Options options;  ///< they fill the request that `run` holds
  std::function<Status(const Call&)> run;
  bool uses_all_ranks = false;
};

std::vector<Command> all_commands();

/// Fills the named command's request and the call. Null if the arguments only asked for help or the version,
/// which it has printed.
const Command* parse_arguments(const std::vector<Command>& commands, std::vector<std::string> arguments,
                               Call& call);

}  // namespace qnag::cli
