#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/table/column.h"

namespace qnag {

struct Graph {
  struct Edge {
    int from = 0;
    int to = 0;
    double weight = 1;
  };
  std::vector<std::string> nodes;  ///< as the file numbers them, or else as they first appear
  std::vector<Edge> edges;
};

/// A graph in memory, as the entries of its adjacency matrix, so that an edge has a direction. Entries in the
/// same place add up.
struct GraphEntries {
  std::vector<std::string> nodes;
  std::vector<Graph::Edge> edges;
};

/// What the user has settled. Where one is empty, the file decides.
struct GraphChoices {
  std::string format;  ///< "edges", "matrix", "neighbours" or "dimacs"
  std::optional<bool> header;
  CaseRule case_rule = CaseRule::ask;
  std::string weight;  ///< the name of the column or attribute
  std::string loops;   ///< "ignore" drops them even where they look like a QUBO's diagonal
  bool asks = true;    ///< if not, a first line that may be an edge is one
};

/// An edge list, an adjacency matrix or list, or DIMACS. Throws where the text could mean two graphs.
Graph parse_graph(std::string_view text, const std::string& source, const GraphChoices& choices = {});

/// By the rules for a matrix in a file: it is symmetric or one triangle, and an entry of 0 is no edge.
Graph graph_from_entries(const GraphEntries& given, const std::string& source, const GraphChoices& choices);

}  // namespace qnag
