#include "cli/summary.h"

namespace qnag::cli {

Command maxcut_command() {
  const std::vector<Flag> own = {
      {"graph", Flag::Type::text, "",
       "An edge list (u v [weight] on each line), an adjacency matrix or DIMACS"},
      {"--format", Flag::Type::text, "NAME",
       "edges, matrix, neighbours or dimacs, where the file does not show which"},
      {"--header", Flag::Type::text, "yes|no",
       "Whether an edge list's first line holds names or counts, and no edge"},
      {"--weight", Flag::Type::text, "NAME",
       "The column or attribute that holds the weights (default: weight)"},
      {"--case", Flag::Type::text, "fold|keep", "Whether names that differ only in case are one node"},
      {"--layers", Flag::Type::number, "N", "Default 3"},
      explain_flag(),
  };
  return {"maxcut",
          "Cut a graph with QAOA",
          {"qnag maxcut examples/petersen.txt", "qnag maxcut examples/petersen.txt --layers 5"},
          joined({own, optimizer_flags("2000; none with --shot-budget", "the best of six ramps"),
                  hardware_flags("Shots for each circuit, or auto for a growing number (default: exact)")}),
          optimize_and_show};
}

}  // namespace qnag::cli
