#include "cli/command.h"
#include "qnag/simulate/choose_method.h"

namespace qnag::cli {

using Type = Flag::Type;

std::vector<Flag> optimizer_flags(const std::string& steps_default, const std::string& init_default) {
  return {
      {"--optimizer", Type::words, "NAME,...",
       "auto-nag (default), nag, momentum, gd, adam, lbfgs, natural-nag or spsa; a list compares them"},
      {"--lr", Type::numbers, "RATE,...",
       "Learning rate (default: from the measured curvature; 0.05 for adam); a list compares them"},
      {"--momentum", Type::number, "MU", "For nag, momentum and adam (default 0.9)"},
      {"--steps", Type::number, "N", "Step limit (default " + steps_default + ")"},
      {"--tolerance", Type::number, "T",
       "Relative change at which a run has converged (default 1e-10); 0 runs every step"},
      {"--init", Type::text, "POINT",
       "x=2,y=1, zeros, random, or a JSON file (default: " + init_default + ")"},
      {"--starts", Type::number, "K", "Run from K seeded starts and keep the best"},
      {"--trace", Type::toggle, "", "Add every step's point to the result"},
      {"--readout", Type::toggle, "", "Also put each step's point on qubits and measure them"},
      {"--shot-budget", Type::number, "N", "Stop before a run takes more shots than this"},
      {"--out", Type::text, "DIR", "The run folder (default runs/NAME-1, -2, ...)"},
      {"--checkpoint-every", Type::number, "SECONDS",
       "Default: 2, or longer if checkpoints would take over 1% of the time"},
  };
}

std::vector<Flag> hardware_flags(const std::string& shots_help) {
  return {
      {"--shots", Type::text, "N", shots_help},
      {"--noise", Type::text, "KIND=P,...", "Any of depolarizing, depolarizing2, damping and readout"},
      {"--precision", Type::text, "NAME",
       "double (default) or single, which is faster and errs by up to 1e-6, plus 1e-8 a gate"},
      {"--method", Type::text, "NAME", "How to simulate: " + method_names() + " (default auto)"},
      device_flag("cpu"),
  };
}

std::vector<Flag> table_flags() {
  return {
      {"--encoding", Type::text, "NAME", "Such as windows-1252 or UTF-16 (default UTF-8)"},
      {"--header", Type::text, "yes|no",
       "Whether the first row names the columns, where the file does not show it"},
      {"--decimal", Type::text, "MARK", "A point or a comma, where the file does not show which"},
      {"--dates", Type::text, "ORDER",
       "dmy, mdy or ymd: what comes first in a date, where the file does not show it"},
      {"--case", Type::text, "fold|keep", "Whether words that differ only in case are the same"},
  };
}

Flag device_flag(const std::string& usual) {
  return {"--device", Type::text, "NAME",
          "cpu, gpu, or one that qnag devices lists, such as gpu:1 (default: " + usual + ")"};
}

Flag explain_flag() {
  return {"--explain", Type::toggle, "", "Print the method, its plan and its memory to stderr"};
}

Flag at_flag() {
  return {"--at", Type::text, "POINT", "The inputs' values: a=1,b=2, zeros, random, or a JSON file", "init"};
}

std::vector<Flag> joined(const std::vector<std::vector<Flag>>& groups) {
  std::vector<Flag> flags;
  for (const std::vector<Flag>& group : groups) flags.insert(flags.end(), group.begin(), group.end());
  return flags;
}

}  // namespace qnag::cli
