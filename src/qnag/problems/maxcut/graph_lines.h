#pragma once

// What the readers of each graph format share: a file's lines as cells, and a graph under construction.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qnag/problems/maxcut/graph_file.h"

namespace qnag {

struct GraphLine {
  std::uint32_t number = 0;
  std::vector<std::string> cells;         ///< up to the last that is not empty
  bool has_empty_end = false;             ///< a delimiter follows them
  std::optional<std::string> attributes;  ///< NetworkX's {'weight': 2.5}
};

/// Without comments and blank lines, split at the tabs, semicolons, spaces or commas that suit most lines.
std::vector<GraphLine> split_graph_lines(std::string_view text);

/// A whole number that is not negative, in any spelling.
std::optional<std::size_t> read_count(std::string_view cell);

class GraphBuilder {
 public:
  GraphBuilder(const std::string& source, const GraphChoices& choices);

  /// For a message. A graph in memory has no lines, and gives 0.
  [[nodiscard]] std::string place(std::uint32_t line) const;

  int node(const std::string& name, const GraphLine& line);
  [[nodiscard]] double weight(const std::string& cell, const GraphLine& line) const;

  /// An edge that is listed twice is refused, unless `may_mirror` and it is the same edge the other way
  /// round.
  void add_edge(const Graph::Edge& edge, const GraphLine& line, bool may_mirror = false);

  Graph finish();

  const std::string& source;
  const GraphChoices& choices;

 private:
  struct Listing {
    Graph::Edge edge;
    std::uint32_t line = 0;
    bool is_mirrored = false;
  };
  [[nodiscard]] bool may_be_qubo() const;

  Graph graph_;
  std::vector<Listing> loops_;
  std::map<std::string, int> indices_;
  std::map<std::string, int> folded_indices_;
  std::map<std::pair<int, int>, Listing> listings_;
};

Graph read_edge_list(std::span<const GraphLine> lines, GraphBuilder builder);

}  // namespace qnag
