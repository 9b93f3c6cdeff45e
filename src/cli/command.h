#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qnag/jobs/jobs.h"

namespace qnag::cli {

/// A flag, or without dashes a positional argument, and the job setting that it fills.
struct Flag {
  enum class Type : std::uint8_t { toggle, text, number, words, numbers, repeated };
  std::string name;
  Type type = Type::text;
  std::string value_name;
  std::string help;
  std::string setting;  ///< empty: the name, with underscores
  bool optional = false;
};

struct Request {
  JobSettings settings;
  JobContext context;
  bool json = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Flag> flags;
  Status (*run)(const Request& request) = nullptr;
};

Command train_command();
Command predict_command();
Command descend_command();
Command minimize_command();
Command maxcut_command();
Command eval_command();
Command sample_command();
Command export_command();
Command resume_command();
Command devices_command();

/// Flags that several commands share.
std::vector<Flag> optimizer_flags(const std::string& steps_default, const std::string& init_default);
std::vector<Flag> hardware_flags(const std::string& shots_help);
std::vector<Flag> table_flags();
Flag device_flag(const std::string& usual);
Flag explain_flag();
Flag at_flag();
std::vector<Flag> joined(const std::vector<std::vector<Flag>>& groups);

struct Invocation {
  const Command* command = nullptr;
  Request request;
  int threads = 0;
};

/// Nothing if the arguments only asked for help or the version, which it has printed.
std::optional<Invocation> parse_arguments(const std::vector<Command>& commands,
                                          std::vector<std::string> arguments);

}  // namespace qnag::cli
